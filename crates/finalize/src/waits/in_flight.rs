//! The operations that may be in flight at one point, and the counts that see them finish.

use gcnc_mir::Memory;
use gcnc_mir::access::Access;
use gcnc_target::{Counter, Reg, RegSet, Target};

use super::counts::Counts;
use super::events::{Events, Operation};
use super::marks::AsyncMarks;

#[derive(Clone, Default)]
pub struct InFlight {
    events: Events,
    /// At most one for each register, counter and use, in no order.
    holds: Vec<Hold>,
    /// The registers of all the holds, so that most instructions need no search.
    held: RegSet,
    /// The parts of LDS that loads will still write, each with how many operations were surely issued since.
    lds_writes: Vec<(Memory, u8)>,
    marks: AsyncMarks,
}

/// Past this many parts of LDS, a load is taken to write all of it.
const MAX_LDS_PARTS: usize = 16;

/// Registers that an operation will still write or read.
#[derive(Clone, Copy)]
struct Hold {
    regs: RegSet,
    counter: Counter,
    usage: Usage,
    /// How many operations were surely issued on the counter since.
    younger: u8,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Usage {
    Read,
    /// With the kind of load that may write the registers again without a wait.
    Write(Option<Events>),
}

impl InFlight {
    /// At the start of a callee and after a call.
    pub fn after_other_code(target: &Target) -> Self {
        Self { events: Events::STORE.on(target, Counter::Store), ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.events.is_empty()
    }

    pub fn holds_registers(&self) -> bool {
        !self.holds.is_empty()
    }

    pub fn has(&self, events: Events) -> bool {
        self.events.intersects(events)
    }

    pub fn issue(&mut self, target: &Target, operation: Operation) {
        let Some(counter) = operation.event.counters(target).next() else { return };
        self.events |= operation.event;
        let (regs, usage) = match operation.result.filter(|result| result.first != Reg::NULL) {
            Some(result) => (RegSet::of(result), Usage::Write(operation.writer)),
            None => (operation.sources, Usage::Read),
        };
        // The all-ones count waits for nothing.
        let oldest = target.processor.waits.max(counter) - 1;
        for hold in self.holds.iter_mut().filter(|hold| hold.counter == counter) {
            hold.younger = (hold.younger + u8::from(operation.is_counted)).min(oldest);
            if hold.usage == usage {
                hold.regs -= regs;
            }
        }
        self.holds.push(Hold { regs, counter, usage, younger: 0 });
        self.holds.retain(|hold| hold.regs != RegSet::default());
        self.held |= regs;
        if counter == Counter::Load && operation.is_counted {
            self.lds_writes.iter_mut().for_each(|(_, younger)| *younger = (*younger + 1).min(oldest));
            self.marks.count_load(oldest);
        }
        operation.lds.into_iter().for_each(|memory| _ = self.add_lds_write(memory, 0));
    }

    /// Returns whether that is news.
    fn add_lds_write(&mut self, memory: Memory, younger: u8) -> bool {
        let is_known = self.lds_writes.iter().any(|&(known, _)| known == memory);
        let memory = if is_known || self.lds_writes.len() < MAX_LDS_PARTS { memory } else { Memory::default() };
        match self.lds_writes.iter_mut().find(|(known, _)| *known == memory) {
            Some((_, known)) if *known <= younger => return false,
            Some((_, known)) => *known = younger,
            None => self.lds_writes.push((memory, younger)),
        }
        true
    }

    /// The wait after which no load is still to write what `access` may touch of LDS.
    pub fn until_written(&self, target: &Target, access: Memory) -> Counts {
        let (mut counts, in_order) = (Counts::default(), self.events.on(target, Counter::Load).finish_in_order());
        for &(written, younger) in &self.lds_writes {
            if written.may_overlap(access) && !(written.is_async_aware && access.is_async_aware) {
                counts.lower(Counter::Load, if in_order { younger } else { 0 });
            }
        }
        counts
    }

    pub fn add_mark(&mut self) {
        self.marks.add();
    }

    /// The wait after which only the loads of the `latest` marks, and later ones, may be in flight.
    pub fn until_marks_left(&mut self, target: &Target, latest: usize) -> Counts {
        let mut counts = Counts::default();
        if let Some(younger) = self.marks.keep(latest).filter(|_| self.has(Events::LOADS_TO_LDS)) {
            let in_order = self.events.on(target, Counter::Load).finish_in_order();
            counts.lower(Counter::Load, if in_order { younger } else { 0 });
        }
        counts
    }

    /// The wait after which an instruction may make `access`. `writer` is its kind, if it is a load that writes in order.
    pub fn until_free(&self, target: &Target, access: Access, writer: Option<Events>) -> Counts {
        let mut counts = Counts::default();
        if !self.held.meets(access.touched()) {
            return counts;
        }
        for hold in &self.holds {
            let clashing = match hold.usage {
                Usage::Read => access.writes,
                Usage::Write(kind) if kind.is_some() && kind == writer => access.reads,
                Usage::Write(_) => access.touched(),
            };
            if hold.regs.meets(clashing) {
                let in_order = self.events.on(target, hold.counter).finish_in_order();
                counts.lower(hold.counter, if in_order { hold.younger } else { 0 });
            }
        }
        counts
    }

    /// The wait after which none of `events` is in flight.
    pub fn until_done(&self, target: &Target, events: Events) -> Counts {
        let mut counts = Counts::default();
        (self.events & events).counters(target).for_each(|counter| counts.lower(counter, 0));
        counts
    }

    /// Forgets what has surely finished after a wait for `counts`.
    pub fn retire(&mut self, target: &Target, counts: Counts) {
        for counter in Counter::ALL {
            let Some(count) = counts.get(counter) else { continue };
            let events = self.events.on(target, counter);
            if count == 0 {
                self.events -= events;
            }
            if count == 0 || events.finish_in_order() {
                self.holds.retain(|hold| hold.counter != counter || hold.younger < count);
                if counter == Counter::Load {
                    self.lds_writes.retain(|&(_, younger)| younger < count);
                    self.marks.retire(count);
                }
            }
        }
        self.held = self.holds.iter().fold(RegSet::default(), |held, hold| held | hold.regs);
    }

    /// Keeps for each register the hold that needs the lower count, and returns whether anything changed.
    pub fn join(&mut self, other: &Self) -> bool {
        let mut changed = !self.events.contains(other.events);
        self.events |= other.events;
        changed |= self.marks.join(&other.marks);
        for &(memory, younger) in &other.lds_writes {
            changed |= self.add_lds_write(memory, younger);
        }
        for theirs in &other.holds {
            let is_alike = |hold: &&mut Hold| (hold.counter, hold.usage) == (theirs.counter, theirs.usage);
            let covering = self.holds.iter_mut().filter(is_alike).filter(|ours| ours.younger <= theirs.younger);
            let regs = covering.fold(theirs.regs, |regs, ours| regs - ours.regs);
            if regs != RegSet::default() {
                self.holds.iter_mut().filter(is_alike).for_each(|ours| ours.regs -= regs);
                self.holds.push(Hold { regs, ..*theirs });
                changed = true;
            }
        }
        self.holds.retain(|hold| hold.regs != RegSet::default());
        self.held |= other.held;
        changed
    }
}
