//! Files as people save them from Korean Excel, and files that it opens. Rows are read one at a
//! time, so memory does not grow with a text file.

pub(crate) mod column_map;
pub(crate) mod import;
mod inicis;
pub(crate) mod rows;
pub(crate) mod settlement;
mod settlement_line;
pub(crate) mod table;
pub(crate) mod values;
pub(crate) mod workbook;
mod workbook_size;
pub(crate) mod write;

use std::path::PathBuf;

use crate::domain::language::Phrase;
use crate::domain::messages::{Complaint, SheetProblem};

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub(crate) enum Encoding {
    /// With or without a byte-order mark
    #[default]
    #[value(name = "utf-8", alias = "utf8")]
    Utf8,
    /// What Korean Excel saves a plain CSV in
    #[value(alias = "euc-kr")]
    Cp949,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum SheetError {
    #[error("cannot read {}: {source}", path.display())]
    Unreadable {
        path: PathBuf,
        source: Box<dyn std::error::Error + Send + Sync>,
    },
    #[error("line {line}: {}", problem.in_english())]
    Line { line: u64, problem: SheetProblem },
    #[error("{}", .0.in_english())]
    File(SheetProblem),
}

/// For the person who has uploaded the file, to whom its path means nothing.
impl From<SheetError> for Complaint {
    fn from(error: SheetError) -> Self {
        match error {
            SheetError::Unreadable { .. } => Self::InFile {
                problem: SheetProblem::Unreadable,
            },
            SheetError::Line { line, problem } => Self::InLine {
                line: line.cast_signed(),
                problem,
            },
            SheetError::File(problem) => Self::InFile { problem },
        }
    }
}

impl SheetError {
    pub(crate) fn at(line: u64, problem: impl Into<SheetProblem>) -> Self {
        Self::Line {
            line,
            problem: problem.into(),
        }
    }

    fn file(problem: impl Into<SheetProblem>) -> Self {
        Self::File(problem.into())
    }

    pub(crate) fn unreadable(
        path: &std::path::Path,
        source: impl std::error::Error + Send + Sync + 'static,
    ) -> Self {
        Self::Unreadable {
            path: path.into(),
            source: Box::new(source),
        }
    }
}

impl Encoding {
    const fn codec(self) -> &'static encoding_rs::Encoding {
        match self {
            Self::Utf8 => encoding_rs::UTF_8,
            Self::Cp949 => encoding_rs::EUC_KR,
        }
    }
}
