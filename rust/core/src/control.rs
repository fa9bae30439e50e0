//! Threads, progress and interruption for one call.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use rayon::prelude::*;

use crate::error::{Error, Result};
use crate::memory::{collected, push, with_capacity};

const POLL_MILLISECONDS: u64 = 50;
/// Below this many elementary steps, starting threads costs more than it saves.
const WORK_WORTH_THREADS: usize = 200_000;
/// A loop that misses the cache on every item still gets through this many in a few milliseconds.
pub(crate) const ITEMS_PER_CHECK: usize = 1 << 16;
const LONGEST_PLAIN_SORT: usize = 1 << 20;

/// Hears how many units of work are done, and answers whether to go on.
pub type Watcher<'a> = &'a (dyn Fn(usize) -> bool + Sync);

pub struct Control<'a> {
    threads: usize,
    watcher: Watcher<'a>,
    caller: ThreadId,
    started: Instant,
    next_poll: AtomicU64,
    done: AtomicUsize,
    stopped: AtomicBool,
}

impl<'a> Control<'a> {
    /// The watcher runs on this thread only, because no other thread sees signals.
    pub fn new(threads: usize, watcher: Watcher<'a>) -> Self {
        Self {
            threads: threads.max(1),
            watcher,
            caller: thread::current().id(),
            started: Instant::now(),
            next_poll: AtomicU64::new(POLL_MILLISECONDS),
            done: AtomicUsize::new(0),
            stopped: AtomicBool::new(false),
        }
    }

    pub(crate) fn threads(&self) -> usize {
        self.threads
    }

    pub(crate) fn advance(&self, units: usize) {
        self.done.fetch_add(units, Relaxed);
    }

    /// Fails once the watcher has asked to stop. Long loops call this every few milliseconds.
    pub(crate) fn check(&self) -> Result<()> {
        if thread::current().id() == self.caller && !self.stopped.load(Relaxed) {
            let now = self.started.elapsed().as_millis() as u64;
            if now >= self.next_poll.load(Relaxed) {
                self.next_poll.store(now + POLL_MILLISECONDS, Relaxed);
                let go_on = (self.watcher)(self.done.load(Relaxed));
                self.stopped.store(!go_on, Relaxed);
            }
        }
        if self.stopped.load(Relaxed) {
            return Err(Error::Interrupted);
        }
        Ok(())
    }

    /// Cuts a loop over `0..len` into blocks, and checks between them.
    #[inline(always)]
    pub(crate) fn blocks(&self, len: usize) -> impl Iterator<Item = Result<Range<usize>>> {
        (0..len).step_by(ITEMS_PER_CHECK).map(move |from| {
            if from > 0 {
                self.check()?;
            }
            Ok(from..len.min(from + ITEMS_PER_CHECK))
        })
    }

    /// `(0..len).map(item).collect()`, with checks.
    #[inline(always)]
    pub(crate) fn tabulate<T>(
        &self,
        len: usize,
        mut item: impl FnMut(usize) -> T,
    ) -> Result<Vec<T>> {
        let mut items = with_capacity(len)?;
        for block in self.blocks(len) {
            items.extend(block?.map(&mut item));
        }
        Ok(items)
    }

    /// `items.sort_unstable()`, with checks.
    pub(crate) fn sort<T: Ord>(&self, items: &mut [T]) -> Result<()> {
        if items.len() <= LONGEST_PLAIN_SORT {
            items.sort_unstable();
        } else if !items.is_sorted() {
            let (lower, _, upper) = items.select_nth_unstable(items.len() / 2);
            for half in [lower, upper] {
                self.check()?;
                self.sort(half)?;
            }
        }
        Ok(())
    }

    /// Maps the items in order. `work` is a rough count of the steps that they take together.
    pub(crate) fn map<T: Send, R: Send>(
        &self,
        items: impl IntoIterator<Item = T>,
        work: usize,
        task: impl Fn(T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let mut slots = Vec::new();
        for item in items {
            push(&mut slots, (Some(item), None))?;
        }
        let run = |(item, result): &mut (Option<T>, Option<R>)| {
            self.check()?;
            *result = item.take().map(&task).transpose()?;
            Ok(())
        };
        let threads = self.threads.min(slots.len());
        if threads <= 1 || work < WORK_WORTH_THREADS {
            slots.iter_mut().try_for_each(run)?;
        } else {
            self.watch(threads, || slots.par_iter_mut().with_max_len(1).try_for_each(run))?;
        }
        collected(slots.into_iter().filter_map(|(_, result)| result))
    }

    /// Runs `work` in a pool, while this thread listens to the watcher.
    fn watch(&self, threads: usize, work: impl FnOnce() -> Result<()> + Send) -> Result<()> {
        // A pool for each call: the global one would hang in a forked child.
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?;
        let (sender, receiver) = channel();
        pool.in_place_scope(|scope| {
            scope.spawn(move |_| {
                sender.send(work()).ok();
            });
            loop {
                match receiver.recv_timeout(Duration::from_millis(POLL_MILLISECONDS)) {
                    Ok(outcome) => return outcome,
                    Err(RecvTimeoutError::Timeout) => self.check()?,
                    Err(RecvTimeoutError::Disconnected) => return Err(Error::Interrupted),
                }
            }
        })
    }
}

#[cfg(test)]
pub(crate) fn unwatched() -> Control<'static> {
    Control::new(1, &|_| true)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn threads_keep_the_order() {
        let squares = Control::new(3, &|_| true).map(0..100, usize::MAX, |i| Ok(i * i));
        assert_eq!(squares.unwrap(), (0..100).map(|i| i * i).collect::<Vec<_>>());
    }

    #[test]
    fn a_long_sort_equals_a_plain_one() {
        let n = 2 * LONGEST_PLAIN_SORT + 5;
        let mut items: Vec<_> = (0..n).rev().collect();
        unwatched().sort(&mut items).unwrap();
        assert!(items.into_iter().eq(0..n));
    }

    #[test]
    fn the_watcher_stops_endless_workers() {
        for threads in [1, 2] {
            let control = Control::new(threads, &|_| false);
            let outcome = control.map(0..2, usize::MAX, |_| -> Result<()> {
                loop {
                    control.check()?;
                }
            });
            assert!(matches!(outcome, Err(Error::Interrupted)));
        }
    }
}
