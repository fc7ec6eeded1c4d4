//! Files that hold secrets.

use std::io::Write;
use std::path::Path;

use tempfile::NamedTempFile;

use super::CliError;

/// Readable by its owner only. It appears whole, when it is kept, or not at all.
pub(super) struct PrivateFile<'a> {
    path: &'a Path,
    draft: NamedTempFile,
}

impl<'a> PrivateFile<'a> {
    pub(super) fn new(path: &'a Path) -> Result<Self, CliError> {
        let draft = NamedTempFile::new_in(path.parent().unwrap_or(path)).map_err(|source| {
            CliError::Create {
                path: path.into(),
                source,
            }
        })?;
        Ok(Self { path, draft })
    }

    pub(super) fn write(&mut self, bytes: &[u8]) -> Result<(), CliError> {
        Ok(self.draft.write_all(bytes)?)
    }

    pub(super) fn keep(self) -> Result<(), CliError> {
        self.draft
            .persist_noclobber(self.path)
            .map(drop)
            .map_err(|failed| CliError::Create {
                path: self.path.into(),
                source: failed.error,
            })
    }
}
