use mimalloc::sys::{mi_option_arena_max_object_size, mi_option_arena_reserve};

/// Parsing makes very many small allocations on several threads, and mimalloc is the fastest at that.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    // A memory limit counts all of an arena, used or not. So arenas are small, and large files stay outside them.
    // Both sizes are in KiB.
    mimalloc::option_set(mi_option_arena_reserve, 32 << 10);
    mimalloc::option_set(mi_option_arena_max_object_size, 4 << 10);
    limit_threads();
    #[cfg(all(target_env = "gnu", target_feature = "crt-static"))]
    use_built_in_resolvers();
    bootdrift::run()
}

/// Each thread has a stack and holds a file, so memory would otherwise grow with the number of cores.
fn limit_threads() {
    const MOST: usize = 8;
    let has_more = std::thread::available_parallelism().is_ok_and(|cores| cores.get() > MOST);
    if has_more && std::env::var_os("RAYON_NUM_THREADS").is_none() {
        // If this fails, the first parallel step says why.
        let _ = rayon::ThreadPoolBuilder::new()
            .num_threads(MOST)
            .build_global();
    }
}

/// A static glibc would load the NSS modules of whatever machine it runs on, which are built for another glibc.
#[cfg(all(target_env = "gnu", target_feature = "crt-static"))]
fn use_built_in_resolvers() {
    use std::ffi::{c_char, c_int};

    unsafe extern "C" {
        fn __nss_configure_lookup(database: *const c_char, services: *const c_char) -> c_int;
    }
    for (database, services) in [(c"hosts", c"files dns"), (c"passwd", c"files")] {
        // SAFETY: both are C strings, and no other thread has started.
        unsafe { __nss_configure_lookup(database.as_ptr(), services.as_ptr()) };
    }
}
