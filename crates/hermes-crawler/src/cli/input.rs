//! Reads a command's input file, or standard input for `-`.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

pub const STDIN: &str = "-";

/// Returns the name to use for this input in messages.
pub fn name(file: &Path) -> Cow<'_, str> {
    if file == Path::new(STDIN) { "standard input".into() } else { file.to_string_lossy() }
}

/// Reads at most `limit + 1` bytes, so that the caller can tell whether the input exceeds the limit.
pub async fn read(file: PathBuf, limit: usize) -> io::Result<Vec<u8>> {
    // Read on a blocking thread, so that Ctrl-C is handled while we wait for standard input.
    tokio::task::spawn_blocking(move || {
        let input: Box<dyn Read> =
            if file == Path::new(STDIN) { Box::new(io::stdin()) } else { Box::new(File::open(&file)?) };
        let mut bytes = Vec::with_capacity(file.metadata().map_or(0, |file| file.len() as usize).min(limit) + 1);
        input.take(limit as u64 + 1).read_to_end(&mut bytes).map(|_| bytes)
    })
    .await?
}
