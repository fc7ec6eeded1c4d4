//! Files as people save them from Korean Excel, and files that it opens. Rows are read one at a
//! time, so memory does not grow with a text file.

pub(crate) mod column_map;
pub(crate) mod import;
mod inicis;
mod rows;
pub(crate) mod settlement;
mod settlement_line;
mod table;
mod values;
pub(crate) mod workbook;
mod workbook_size;
pub(crate) mod write;

use std::path::PathBuf;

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
    #[error("line {line}: {problem}")]
    Line { line: u64, problem: String },
    #[error("{0}")]
    File(String),
}

impl SheetError {
    fn at(line: u64, problem: impl Into<String>) -> Self {
        Self::Line {
            line,
            problem: problem.into(),
        }
    }

    fn unreadable(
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
