//! Notices a diff on stdin. Stdin may be a caller's own, as in a `while read` loop or a git hook, so
//! it is only peeked at, unless the user asks for it to be read.

use std::io::Read;
use std::path::Path;
use std::time::{Duration, Instant};

use crate::error::{Error, Result};
use crate::text::decode;

/// How long a writer may take to begin, and how long if it stands before us in a shell's pipeline.
const PATIENCE: Duration = Duration::from_millis(40);
const PATIENCE_IN_A_PIPELINE: Duration = Duration::from_secs(2);

pub fn diff_is_not_read() -> Error {
    Error::new(
        "a diff on stdin is not read unasked",
        "Add `--patch -` to review it. Or name the change, as in `swarm-review main...HEAD` or `swarm-review staged`.",
    )
}

pub fn read_all() -> Result<Vec<u8>> {
    let mut content = Vec::new();
    let read = std::io::stdin().read_to_end(&mut content);
    read.map(|_| content).map_err(|why| Error::file("read", Path::new("stdin"), why))
}

/// [`holds_diff`], after a moment for a writer that has yet to write.
pub fn awaits_diff() -> bool {
    let began = Instant::now();
    loop {
        let is_last_look = !system::may_get_more()
            || began.elapsed() > PATIENCE_IN_A_PIPELINE
            || began.elapsed() > PATIENCE && !system::is_in_pipeline();
        let found = holds_diff();
        if found || is_last_look {
            return found;
        }
        std::thread::sleep(Duration::from_millis(5));
    }
}

pub fn holds_diff() -> bool {
    // With `--color`, each line starts with an escape such as `\x1b[1m`.
    fn without_colour(line: &str) -> &str {
        line.strip_prefix("\x1b[").and_then(|rest| rest.split_once('m')).map_or(line, |it| it.1)
    }
    let starts = ["diff --git ", "diff --cc ", "@@ -"];
    let waiting = system::peek().unwrap_or_default();
    let text = decode(&waiting);
    text.lines().map(without_colour).any(|line| starts.iter().any(|it| line.starts_with(it)))
}

#[cfg(unix)]
mod system {
    use std::fs::{self, File};
    use std::io::{Seek, stdin};
    use std::os::fd::AsFd;
    use std::os::unix::fs::{FileExt, FileTypeExt};

    use rustix::event::{PollFd, PollFlags, Timespec, poll};
    use rustix::net::{RecvFlags, recv};

    const PEEKED_BYTES: usize = 64 << 10;

    fn input() -> Option<(File, fs::FileType)> {
        let file = File::from(stdin().as_fd().try_clone_to_owned().ok()?);
        let kind = file.metadata().ok()?.file_type();
        Some((file, kind))
    }

    /// The start of what waits to be read, which stays there.
    pub fn peek() -> Option<Vec<u8>> {
        let (mut file, kind) = input()?;
        let mut start = vec![0; PEEKED_BYTES];
        let count = match () {
            () if kind.is_file() => {
                let position = file.stream_position().ok()?;
                file.read_at(&mut start, position).ok()?
            }
            () if kind.is_socket() => {
                recv(&file, &mut start[..], RecvFlags::PEEK | RecvFlags::DONTWAIT).ok()?.0
            }
            // Only Linux can copy from a pipe without taking.
            #[cfg(target_os = "linux")]
            () if kind.is_fifo() => {
                use rustix::pipe::{SpliceFlags, tee};
                let (mut reader, writer) = std::io::pipe().ok()?;
                tee(&file, writer, PEEKED_BYTES, SpliceFlags::NONBLOCK).ok()?;
                std::io::Read::read(&mut reader, &mut start).ok()?
            }
            () => return None,
        };
        start.truncate(count);
        Some(start)
    }

    /// Whether it is a pipe that a writer still has open.
    pub fn may_get_more() -> bool {
        input().is_some_and(|(file, kind)| {
            let mut asked = [PollFd::new(&file, PollFlags::IN)];
            kind.is_fifo()
                && poll(&mut asked, Some(&Timespec::default())).is_ok()
                && !asked[0].revents().contains(PollFlags::HUP)
        })
    }

    /// A shell keeps neither end of a pipeline's pipe. A parent that passes its own stdin on, or
    /// that could write to ours, keeps one.
    pub fn is_in_pipeline() -> bool {
        let parent = std::os::unix::process::parent_id();
        let ours = fs::read_link("/proc/self/fd/0").ok();
        fs::read_dir(format!("/proc/{parent}/fd"))
            .is_ok_and(|open| open.flatten().all(|entry| fs::read_link(entry.path()).ok() != ours))
    }
}

#[cfg(not(unix))]
mod system {
    pub fn peek() -> Option<Vec<u8>> {
        None
    }

    pub fn may_get_more() -> bool {
        false
    }

    pub fn is_in_pipeline() -> bool {
        false
    }
}
