use std::alloc::{GlobalAlloc, Layout, System};

use mimalloc::MiMalloc;

#[global_allocator]
static ALLOCATOR: BySize = BySize;

/// Parsing makes very many small allocations on several threads, at which mimalloc is quickest. But it keeps what it
/// has mapped, and copies to grow. The system's allocator does neither, so whole files go to it.
struct BySize;

fn is_large(size: usize) -> bool {
    size >= 2 << 20
}

fn allocator_for(size: usize) -> &'static dyn GlobalAlloc {
    if is_large(size) { &System } else { &MiMalloc }
}

// SAFETY: a block's size never changes but by `realloc`, so it is always freed by the allocator that made it.
unsafe impl GlobalAlloc for BySize {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        unsafe { allocator_for(layout.size()).alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { allocator_for(layout.size()).dealloc(block, layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        unsafe {
            if is_large(layout.size()) == is_large(size) {
                return allocator_for(size).realloc(block, layout, size);
            }
            let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, size.min(layout.size()));
                self.dealloc(block, layout);
            }
            moved
        }
    }
}

fn main() -> std::process::ExitCode {
    // A limit on data counts an arena whole, used or not. This is in KiB.
    mimalloc::option_set(mimalloc::sys::mi_option_arena_reserve, 32 << 10);
    limit_threads();
    #[cfg(all(target_env = "gnu", target_feature = "crt-static"))]
    use_built_in_resolvers();
    bootdrift::run()
}

/// Each thread has a stack and a file in hand, so memory would otherwise grow with the machine.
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
