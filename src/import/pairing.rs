//! Finds which earlier send each send of a later export is, from the surest sign to the weakest.

use std::collections::{BTreeMap, VecDeque};
use std::hash::Hash;

use chrono::{NaiveTime, Timelike};
use foldhash::{HashMap, HashSet};

use crate::corpus::{PastSend, story};

/// The new name of each earlier list that a later export lacks, but has under another name: at
/// least half of the sends that are in both have the same numbers there. Lists that merely got the
/// same emails have other numbers.
pub fn renamed_lists(earlier: &[PastSend], later: &[PastSend]) -> BTreeMap<String, String> {
    let lists = lists(later);
    let gone = |send: &&PastSend| !send.list.is_empty() && !lists.contains(&send.list);
    if !earlier.iter().any(|send| gone(&send)) {
        return BTreeMap::new();
    }
    let day = |send: &PastSend| send.date.map(|date| date.date());
    let named = || later.iter().filter(|send| !send.list.is_empty());
    let sent: HashSet<_> = named().map(|send| (day(send), &send.text)).collect();
    let list_of: HashMap<_, _> =
        named().map(|s| ((day(s), &s.text, s.outcome.to_bytes()), &s.list)).collect();
    let mut in_both = HashMap::<&String, usize>::default();
    let mut alike = BTreeMap::<(&String, &String), usize>::new();
    for send in earlier.iter().filter(gone) {
        if send.outcome.value() != 0.0 && sent.contains(&(day(send), &send.text)) {
            *in_both.entry(&send.list).or_default() += 1;
            if let Some(&new) = list_of.get(&(day(send), &send.text, send.outcome.to_bytes())) {
                *alike.entry((&send.list, new)).or_default() += 1;
            }
        }
    }
    let renamed = alike.into_iter().filter(|&((old, _), count)| 2 * count >= in_both[old]);
    renamed.map(|((old, new), _)| (old.clone(), new.clone())).collect()
}

fn lists(sends: &[PastSend]) -> HashSet<&String> {
    sends.iter().map(|send| &send.list).collect()
}

pub struct Pairing<'a> {
    earlier: &'a [PastSend],
    later: &'a [PastSend],
    replaces: Vec<Option<usize>>,
    taken: Vec<bool>,
}

impl<'a> Pairing<'a> {
    /// For each later send, the place of the earlier one that it replaces.
    pub fn of(earlier: &'a [PastSend], later: &'a [PastSend]) -> Vec<Option<usize>> {
        let (replaces, taken) = (vec![None; later.len()], vec![false; earlier.len()]);
        let mut pairing = Self { earlier, later, replaces, taken };
        pairing.by(|send| send.source_id.as_ref());
        if later.first().is_some_and(|send| send.date.is_some()) {
            pairing.by_date();
        } else {
            pairing.by_order();
        }
        pairing.replaces
    }

    /// Pairs two sends if both are free, and nothing says that they differ.
    fn pair(&mut self, new: usize, old: usize) -> bool {
        let (a, b) = (&self.later[new], &self.earlier[old]);
        let ids_differ =
            a.source_id.is_some() && b.source_id.is_some() && a.source_id != b.source_id;
        let free = self.replaces[new].is_none() && !self.taken[old] && !ids_differ;
        if free {
            (self.replaces[new], self.taken[old]) = (Some(old), true);
        }
        free
    }

    fn by<K: Hash + Eq>(&mut self, key: impl Fn(&'a PastSend) -> Option<K> + Copy) {
        self.across(key, key);
    }

    /// Pairs the sends whose keys are equal, in their order.
    fn across<K: Hash + Eq>(
        &mut self,
        of_earlier: impl Fn(&'a PastSend) -> Option<K>,
        of_later: impl Fn(&'a PastSend) -> Option<K>,
    ) {
        let mut free = HashMap::<K, VecDeque<usize>>::default();
        for (old, send) in self.earlier.iter().enumerate().filter(|&(old, _)| !self.taken[old]) {
            if let Some(key) = of_earlier(send) {
                free.entry(key).or_default().push_back(old);
            }
        }
        for (new, send) in self.later.iter().enumerate() {
            if self.replaces[new].is_none()
                && let Some(alike) = of_later(send).and_then(|key| free.get_mut(&key))
                && alike.front().is_some_and(|&old| self.pair(new, old))
            {
                alike.pop_front();
            }
        }
    }

    /// As [`Self::across`], within each list. If only one export names lists, they are ignored.
    fn on_same_list<K: Hash + Eq>(
        &mut self,
        of_earlier: impl Fn(&'a PastSend) -> Option<K>,
        of_later: impl Fn(&'a PastSend) -> Option<K>,
    ) {
        self.across(|s| Some((of_earlier(s)?, &s.list)), |s| Some((of_later(s)?, &s.list)));
        let has_lists = |sends: &[PastSend]| sends.iter().any(|send| !send.list.is_empty());
        if has_lists(self.earlier) != has_lists(self.later) {
            self.across(of_earlier, of_later);
        }
    }

    fn by_date(&mut self) {
        self.by(|send| Some((send.date, &send.text, &send.list, send.outcome.to_bytes())));
        // A spreadsheet drops the seconds, or the whole time.
        let minute = |send: &'a PastSend| Some((send.date?.with_second(0), &send.text));
        self.on_same_list(minute, minute);
        let day = |send: &'a PastSend| Some((send.date?.date(), &send.text));
        let bare_day = |send: &'a PastSend| {
            day(send).filter(|_| send.date.is_some_and(|d| d.time() == NaiveTime::MIN))
        };
        self.on_same_list(day, bare_day);
        self.on_same_list(bare_day, day);
        // Saved in another encoding, a text loses its emoji and some of its punctuation.
        let start = self.later.first().and_then(|send| send.date?.with_second(0));
        let roughly = |send: &'a PastSend| {
            let minute = send.date?.with_second(0).filter(|&minute| Some(minute) >= start)?;
            Some((minute, story::fingerprint(&send.text)))
        };
        self.on_same_list(roughly, roughly);
        // A list may have been renamed although most of its numbers have changed.
        let lists = lists(self.later);
        let exactly = |send: &'a PastSend| Some((send.date, &send.text, send.outcome.to_bytes()));
        self.across(|send| exactly(send).filter(|_| !lists.contains(&send.list)), exactly);
    }

    /// Without dates, a text that recurs is known by its numbers or by its neighbours.
    fn by_order(&mut self) {
        let recurring = |sends: &'a [PastSend]| {
            let mut seen = HashSet::default();
            sends.iter().map(|send| (&send.text, &send.list)).filter(move |key| !seen.insert(*key))
        };
        let recurring: HashSet<_> = recurring(self.earlier).chain(recurring(self.later)).collect();
        let unique = |send: &'a PastSend| {
            (!recurring.contains(&(&send.text, &send.list))).then_some(&send.text)
        };
        self.on_same_list(unique, unique);
        if self.earlier.len() <= self.later.len()
            && self.earlier.iter().zip(self.later).all(|(a, b)| a.text == b.text)
        {
            (0..self.earlier.len()).for_each(|at| _ = self.pair(at, at));
        }
        self.by_neighbours();
        self.by(|send| Some((&send.text, &send.list, send.outcome.to_bytes())));
        self.by_neighbours();
    }

    fn by_neighbours(&mut self) {
        let places = 0..self.later.len();
        for (new, step) in places.clone().map(|at| (at, 1)).chain(places.rev().map(|at| (at, -1))) {
            let next = self.replaces[new]
                .and_then(|old| new.checked_add_signed(step).zip(old.checked_add_signed(step)));
            if let Some((new, old)) = next
                && self
                    .later
                    .get(new)
                    .zip(self.earlier.get(old))
                    .is_some_and(|(a, b)| (&a.text, &a.list) == (&b.text, &b.list))
            {
                self.pair(new, old);
            }
        }
    }
}
