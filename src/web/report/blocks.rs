//! What a report is made of.

use super::charts::{Bars, Forest, Plot};
use crate::validity::analysis::agreement::Disagreement;

pub struct Section {
    pub title: String,
    pub blocks: Vec<Block>,
}

pub enum Block {
    Text(String),
    List(Vec<String>),
    /// The first row is the header.
    Table(Vec<Vec<String>>),
    Facts(Vec<(String, String)>),
    Bars(Bars),
    Forest(Forest),
    Plot(Plot),
    Disputes {
        a: String,
        b: String,
        packages: Vec<Disagreement>,
    },
}

impl Block {
    pub fn table<const N: usize>(
        header: [&str; N],
        rows: impl IntoIterator<Item = [String; N]>,
    ) -> Self {
        Self::Table(std::iter::once(header.map(str::to_owned)).chain(rows).map(Vec::from).collect())
    }

    pub fn text(text: impl Into<String>) -> Self {
        Self::Text(text.into())
    }
}
