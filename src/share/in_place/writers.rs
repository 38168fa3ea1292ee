//! Files that another program is still writing.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;

/// Whether any process has `file` open for writing. False if the kernel does not report it.
#[cfg(target_os = "linux")]
pub fn has_writer(file: &File) -> bool {
    use std::ffi::c_int;
    use std::os::fd::AsRawFd;

    unsafe extern "C" {
        fn fcntl(descriptor: c_int, command: c_int, ...) -> c_int;
    }
    const F_SETSIG: c_int = 10;
    const F_SETLEASE: c_int = 1024;
    const F_RDLCK: c_int = 0;
    const F_UNLCK: c_int = 2;
    // SAFETY: the descriptor is open, and these commands take a number and touch no memory.
    let set = |command, number: c_int| unsafe { fcntl(file.as_raw_fd(), command, number) };
    // Linux refuses a read lease on such a file. A writer that comes while we hold one sends us a signal,
    // which must be one that is ignored.
    set(F_SETSIG, signal_hook::consts::SIGURG);
    if set(F_SETLEASE, F_RDLCK) == 0 {
        set(F_SETLEASE, F_UNLCK);
        return false;
    }
    io::Error::last_os_error().kind() == io::ErrorKind::WouldBlock
}

#[cfg(not(target_os = "linux"))]
pub fn has_writer(_: &File) -> bool {
    false
}

/// Takes a copy of a file in which secrets are stars, and writes those stars, and nothing else, into the file.
pub struct Overwriter<'a> {
    file: &'a File,
    offset: u64,
}

impl<'a> Overwriter<'a> {
    pub fn new(file: &'a File) -> Self {
        Self { file, offset: 0 }
    }
}

impl Write for Overwriter<'_> {
    fn write(&mut self, copy: &[u8]) -> io::Result<usize> {
        let mut present = vec![0; copy.len()];
        self.file.read_exact_at(&mut present, self.offset)?;
        let mut at = 0;
        while let Some(start) = memchr::memchr(b'*', &copy[at..]).map(|length| at + length) {
            at = start
                + copy[start..]
                    .iter()
                    .take_while(|byte| **byte == b'*')
                    .count();
            if present[start..at] != copy[start..at] {
                (self.file).write_all_at(&copy[start..at], self.offset + start as u64)?;
            }
        }
        self.offset += copy.len() as u64;
        Ok(copy.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.sync_data()
    }
}
