//! Finds plain accesses of different work-items to one byte, with a write among them and nothing to order them.
//!
//! Any barrier, fence or ordered atomic counts as ordering everything before it, so some races go unseen, but a
//! reported one is real.

use gcnc_launch::address::SHARED_APERTURE;
use rustc_hash::FxHashMap;

use crate::pointers::is_in;

const PAGE: u64 = 64;

/// A work-item's number in the whole grid, from 1.
pub type Item = u32;
const NOBODY: Item = 0;
const SEVERAL: Item = Item::MAX;

#[derive(Clone, Copy, Default)]
struct History {
    reader: Item,
    writer: Item,
}

#[derive(Default)]
pub struct Races {
    pages: FxHashMap<u64, usize>,
    histories: Vec<[History; PAGE as usize]>,
    /// Who has changed each address atomically.
    updaters: FxHashMap<u64, Item>,
}

impl Races {
    pub fn synchronise(&mut self) {
        self.pages.clear();
        self.histories.clear();
    }

    /// Each group has LDS of its own.
    pub fn forget_local(&mut self) {
        self.pages.retain(|page, _| !is_in(SHARED_APERTURE, page * PAGE));
        self.updaters.retain(|&address, _| !is_in(SHARED_APERTURE, address));
    }

    /// Whether this read races.
    pub fn read(&mut self, item: Item, address: u64, size: u64) -> bool {
        self.visit(address, size, |history| {
            history.reader = merge(history.reader, item);
            is_other(history.writer, item)
        })
    }

    /// Whether this write races. Work-items may all write the same value.
    pub fn write(&mut self, item: Item, address: u64, size: u64, changes: bool) -> bool {
        self.visit(address, size, |history| {
            let races = changes && (is_other(history.reader, item) || is_other(history.writer, item));
            if changes || history.writer == NOBODY {
                history.writer = item;
            }
            races
        })
    }

    /// Whether another work-item has changed `address` atomically, so that their order matters.
    pub fn update(&mut self, item: Item, address: u64) -> bool {
        let updater = self.updaters.entry(address).or_default();
        *updater = merge(*updater, item);
        *updater == SEVERAL
    }

    fn visit(&mut self, mut address: u64, size: u64, mut visit: impl FnMut(&mut History) -> bool) -> bool {
        let (end, mut races) = (address + size, false);
        while address < end {
            let page = *self.pages.entry(address / PAGE).or_insert_with(|| {
                self.histories.push([History::default(); PAGE as usize]);
                self.histories.len() - 1
            });
            let count = (PAGE - address % PAGE).min(end - address);
            let bytes = &mut self.histories[page][(address % PAGE) as usize..][..count as usize];
            bytes.iter_mut().for_each(|history| races |= visit(history));
            address += count;
        }
        races
    }
}

fn merge(known: Item, item: Item) -> Item {
    if is_other(known, item) { SEVERAL } else { item }
}

fn is_other(known: Item, item: Item) -> bool {
    known != NOBODY && known != item
}
