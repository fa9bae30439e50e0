//! Threads, progress and interruption for one call.

use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use rayon::prelude::*;

use crate::error::{Error, Result};

const POLL_MILLISECONDS: u64 = 50;
/// Below this many elementary steps, starting threads costs more than it saves.
const WORK_WORTH_THREADS: usize = 200_000;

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

    /// Maps the items in order. `work` is a rough count of the steps that they take together.
    pub(crate) fn map<T: Send, R: Send>(
        &self,
        items: impl IntoIterator<Item = T>,
        work: usize,
        task: impl Fn(T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let items: Vec<T> = items.into_iter().collect();
        let run = |item| self.check().and_then(|()| task(item));
        let threads = self.threads.min(items.len());
        if threads <= 1 || work < WORK_WORTH_THREADS {
            return items.into_iter().map(run).collect();
        }
        // A pool for each call: the global one would hang in a forked child.
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?;
        let (sender, receiver) = channel();
        let run = &run;
        pool.in_place_scope(|scope| {
            scope.spawn(move |_| {
                let results = items.into_par_iter().with_max_len(1).map(run).collect();
                sender.send(results).ok();
            });
            loop {
                match receiver.recv_timeout(Duration::from_millis(POLL_MILLISECONDS)) {
                    Ok(results) => return results,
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
