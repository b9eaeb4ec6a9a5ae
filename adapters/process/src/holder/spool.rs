//! What a holder keeps for the next host. It is in memory, until the agent is gone with no host.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Seek, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::channel::{Frames, frame};
use super::messages::{Appendix, Commit, Note, VERSION};
use crate::received::{Output, Received};
use crate::system::private_file;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Spool {
    #[serde(with = "serde_bytes")]
    pub checkpoint: Option<Vec<u8>>,
    #[serde(with = "serde_bytes")]
    pub appendix: Vec<u8>,
    /// The number of the last output that was dropped.
    pub taken: u64,
    pub outputs: VecDeque<Received>,
    pub notes: VecDeque<Note>,
    pub output_bytes: usize,
    pub note_bytes: usize,
}

impl Spool {
    pub fn add(&mut self, received: Received) {
        self.output_bytes += bytes_of(&received);
        self.outputs.push_back(received);
    }

    /// Takes all of a commit but its actions.
    pub fn commit(&mut self, commit: &mut Commit) {
        self.checkpoint = commit.checkpoint.take().or(self.checkpoint.take());
        if let Some(Appendix { kept, added }) = commit.appendix.take() {
            self.appendix.truncate(kept);
            self.appendix.extend(added.bytes());
        }
        while let Some(taken) = self.outputs.front().filter(|first| first.number <= commit.taken) {
            self.output_bytes = self.output_bytes.saturating_sub(bytes_of(taken));
            self.taken = taken.number;
            self.outputs.pop_front();
        }
        self.note_bytes += commit.notes.iter().map(|note| note.text.len()).sum::<usize>();
        self.notes.extend(commit.notes.drain(..));
        while let Some(taken) =
            self.notes.front().filter(|first| first.number <= commit.notes_taken)
        {
            self.note_bytes = self.note_bytes.saturating_sub(taken.text.len());
            self.notes.pop_front();
        }
    }

    /// The file appears whole or not at all, and only its owner can read it.
    pub fn save(&self, path: &Path) -> io::Result<()> {
        let draft = path.with_extension("draft");
        let saved = (|| {
            let mut file = private_file().create(true).truncate(true).open(&draft)?;
            file.write_all(&VERSION.to_le_bytes())?;
            file.write_all(&frame(self))?;
            file.sync_all()?;
            fs::rename(&draft, path)
        })();
        saved.inspect_err(|_| drop(fs::remove_file(&draft)))
    }

    /// Returns it with its file, to which further commits are appended as frames.
    pub fn load(path: &Path) -> io::Result<(Self, File)> {
        let mut file = File::options().read(true).write(true).open(path)?;
        let (mut bytes, mut frames) = (Vec::new(), Frames::default());
        file.read_to_end(&mut bytes)?;
        frames.add(&bytes);
        let mut spool: Self = frames.next()?.ok_or(ErrorKind::InvalidData)?;
        while let Ok(Some(mut commit)) = frames.next() {
            spool.commit(&mut commit);
        }
        file.set_len((bytes.len() - frames.left()) as u64)?;
        file.seek(io::SeekFrom::End(0))?;
        Ok((spool, file))
    }
}

fn bytes_of(received: &Received) -> usize {
    let text = match &received.output {
        Output::Line(line) | Output::ToolMessage { line, .. } => line.len(),
        _ => 0,
    };
    size_of::<Received>() + text
}
