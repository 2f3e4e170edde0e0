//! A child's three pipes, with a time limit on each wait. Whatever is waited for, standard error is read meanwhile.

#[cfg(unix)]
mod polled;
#[cfg(any(not(unix), test))]
mod threaded;

#[cfg(unix)]
pub(super) use self::polled::Pipes;
#[cfg(not(unix))]
pub(super) use self::threaded::Pipes;

const CHUNK: usize = 64 << 10;

#[cfg(all(test, unix))]
mod tests {
    use std::io::ErrorKind::{BrokenPipe, WouldBlock};
    use std::process::{Command, Stdio};
    use std::time::{Duration, Instant};

    macro_rules! pipes_never_block {
        ($($sort:ident),*) => {$(
            #[test]
            fn $sort() {
                let mut command = Command::new("/bin/sh");
                command.args(["-c", "read a; head -c 300000 /dev/zero >&2; echo last >&2; echo $a; exec sleep 60"]);
                command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
                let mut child = command.spawn().unwrap();
                let mut pipes = super::$sort::Pipes::of(&mut child).unwrap();
                let (soon, mut buffer) = (|| Instant::now() + Duration::from_millis(5), [0; 9]);

                assert_eq!(pipes.read(&mut buffer, soon()).unwrap_err().kind(), WouldBlock);
                assert_eq!(pipes.write(b"hi\n", soon()).unwrap(), 3);
                let mut reads = std::iter::repeat_with(|| pipes.read(&mut buffer, soon()).ok());
                assert_eq!(reads.find_map(|read| read), Some(3));
                assert!(buffer.starts_with(b"hi\n"));

                let full = (0..100).find_map(|_| pipes.write(&[0; 1 << 20], soon()).err());
                assert_eq!(full.unwrap().kind(), WouldBlock);

                pipes.close_input();
                assert_eq!(pipes.write(b"more", soon()).unwrap_err().kind(), BrokenPipe);
                child.kill().unwrap();
                child.wait().unwrap();
                while !pipes.is_stderr_closed() {
                    pipes.watch(soon());
                }
                assert!(pipes.stderr.text().ends_with("last"));
                assert!((0..10_000).any(|_| pipes.read(&mut buffer, soon()).is_ok_and(|read| read == 0)));
            }
        )*};
    }
    pipes_never_block!(polled, threaded);
}
