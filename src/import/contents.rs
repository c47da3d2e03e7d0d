//! What a dataset holds.

use std::collections::{HashMap, HashSet};

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

use crate::corpus::{self, Package, PastSend};

#[derive(Clone, Default)]
pub struct Contents {
    /// Sorted by key.
    pub packages: Vec<Package>,
    /// By key. A package whose origin is only its key as a name has no entry.
    pub origins: HashMap<String, Origin>,
    /// Oldest first.
    pub sends: Vec<PastSend>,
}

/// What a test is known by in a later export. A campaign may run several under one name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    pub name: String,
    /// The first and the last day on which it ran.
    pub days: Option<[NaiveDate; 2]>,
    /// The [`corpus::list_key`] of its readers; empty if they are not named, or are several lists.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub list: String,
}

impl Origin {
    /// Whether nothing in their days and lists says that two tests of one name differ.
    pub(super) fn may_be_same_as(&self, other: &Self) -> bool {
        let overlap = self.days.zip(other.days).is_none_or(|(a, b)| a[0] <= b[1] && b[0] <= a[1]);
        overlap && (self.list == other.list || self.list.is_empty() || other.list.is_empty())
    }
}

/// Spells each list as it is first spelt, so that a slip in typing does not split it.
pub(super) fn unify_lists<'a>(sends: impl Iterator<Item = &'a mut PastSend>) {
    let mut spellings = HashMap::new();
    for send in sends {
        let first =
            spellings.entry(corpus::list_key(&send.list)).or_insert_with(|| send.list.clone());
        send.list.clone_from(first);
    }
}

impl Contents {
    pub fn hash(&self) -> String {
        corpus::dataset_hash(&self.packages, &self.sends)
    }

    pub fn package(&self, key: &str) -> Option<&Package> {
        let place = self.packages.binary_search_by(|package| package.key.as_str().cmp(key));
        self.packages.get(place.ok()?)
    }

    pub(super) fn origin(&self, key: &str) -> Origin {
        self.origins.get(key).cloned().unwrap_or_else(|| Origin {
            name: key.to_owned(),
            days: None,
            list: String::new(),
        })
    }

    pub(super) fn push(&mut self, package: Package, origin: Origin) {
        if origin.days.is_some() || origin.name != package.key || !origin.list.is_empty() {
            self.origins.insert(package.key.clone(), origin);
        }
        self.packages.push(package);
    }
}

/// The keys that are taken in a dataset.
#[derive(Default)]
pub(super) struct PackageKeys(pub HashSet<String>);

impl PackageKeys {
    /// Takes a test's own name if it is free, or else adds its first day or a number.
    pub fn take_free(&mut self, Origin { name, days, .. }: &Origin) -> String {
        let dated = days.map(|[first, _]| format!("{name} / {first}"));
        let numbered = (self.0.len() + 1..).map(|number| format!("{name} / {number}"));
        let mut keys = std::iter::once(name.clone()).chain(dated).chain(numbered);
        keys.find(|key| self.0.insert(key.clone())).unwrap_or_default()
    }
}
