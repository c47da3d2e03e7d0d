//! One process's work on one job that asks models. A single task owns all of its state, and reacts
//! to a free slot, a finished call, a retry coming due, or the answer to its last report.

mod outcome;

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::future::{BoxFuture, OptionFuture};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::task::{JoinHandle, JoinSet};
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;
use tokio_util::time::DelayQueue;
use tracing::Instrument;

use super::calls::{Call, Made};
use super::gate::{Gate, Slot};
use super::ledger::{self, HEARTBEAT};
use super::prepare::{Brief, Prepared, prepare};
use super::purse::Purse;
use crate::store::jobs::JobRow;
use crate::store::leases::{Funds, Grant, Lease, Report, Work};
use crate::store::{Store, StoreError};
use outcome::Lane;

/// The most results that a process holds without their being durable.
pub const UNFLUSHED: usize = 128;
/// How long results gather before they are reported, unless half of that room is taken first.
const GATHER: Duration = Duration::from_millis(25);

type Answer = Result<Option<(Grant, Prepared)>, StoreError>;

pub struct Run {
    store: Store,
    lease: Lease,
    brief: Arc<Brief>,
    /// By predictor.
    lanes: HashMap<i16, Lane>,
    room: Arc<Semaphore>,
    /// Calls to keep funded and waiting, so that none waits for the database.
    ahead: usize,

    queue: VecDeque<Call>,
    delayed: DelayQueue<Call>,
    in_flight: JoinSet<(Made, Funds)>,
    /// Each task that is held, with the number of its draws that are not settled.
    open: HashMap<i32, usize>,
    purse: Purse,

    work: Work,
    unflushed: Vec<OwnedSemaphorePermit>,
    sequence: i64,
    reported_at: Instant,
    /// The last grant brought tasks, whose calls still need funds.
    just_claimed: bool,
    /// The last claim found nothing.
    drained: bool,
    /// No more calls are started.
    stopping: bool,
}

impl Run {
    /// Returns none if this process lacks one of the job's providers.
    pub fn new(
        store: Store,
        job: &JobRow,
        gates: &[Arc<Gate>],
        room: Arc<Semaphore>,
    ) -> Option<Self> {
        let (mut askings, mut lanes) = (HashMap::new(), HashMap::new());
        for (index, predictor) in (0..).zip(&job.spec.predictors) {
            let Some(asking) = predictor.asking() else { continue };
            let model = &asking.model;
            let serves = |gate: &&Arc<Gate>| {
                gate.provider.name == model.provider && gate.provider.endpoint == model.endpoint
            };
            // A package has at least two variants, each a task unless they are asked together.
            let tasks = job.spec.planned_packages * if asking.listwise { 1 } else { 2 };
            lanes.insert(index, Lane::new(Arc::clone(gates.iter().find(serves)?), tasks));
            askings.insert(index, Arc::new(asking.clone()));
        }
        let concurrency = lanes.values().map(|lane| lane.gate.provider.max_concurrency).max()?;
        Some(Self {
            store,
            lease: ledger::new_lease(job.id, true),
            brief: Arc::new(Brief { job_id: job.id, reuse: job.spec.reuse, askings }),
            lanes,
            room,
            ahead: concurrency + UNFLUSHED,
            queue: VecDeque::new(),
            delayed: DelayQueue::new(),
            in_flight: JoinSet::new(),
            open: HashMap::new(),
            purse: Purse::default(),
            work: Work::default(),
            unflushed: Vec::new(),
            sequence: 0,
            reported_at: Instant::now(),
            just_claimed: true,
            drained: false,
            stopping: false,
        })
    }

    /// Works until there is nothing more to lease, the job stops, or `shutdown` has been drained.
    pub async fn work(mut self, shutdown: CancellationToken) -> anyhow::Result<()> {
        let mut admission: Option<(i16, BoxFuture<Slot>)> = None;
        let mut reporting: Option<JoinHandle<Answer>> = None;
        let mut timer = std::pin::pin!(sleep_until(Instant::now()));
        let mut shutdown = std::pin::pin!(shutdown.cancelled());
        loop {
            if reporting.is_none() {
                let over = self.stopping || (self.drained && self.open.is_empty());
                if over && self.in_flight.is_empty() {
                    let report = Report { release: true, ..self.report() };
                    ledger::deliver(&self.store, self.lease, &report).await?;
                    return Ok(());
                }
                let due = self.report_due();
                if due <= Instant::now() {
                    reporting = Some(self.send_report());
                } else if timer.deadline() != due {
                    timer.as_mut().reset(due);
                }
            }
            // A place in a gate's queue is kept for as long as the next call needs that gate.
            let next = self.next_call().map(|call| call.predictor);
            if next != admission.as_ref().map(|(predictor, _)| *predictor) {
                admission =
                    next.map(|p| (p, Box::pin(Arc::clone(&self.lanes[&p].gate).admit()) as _));
            }

            tokio::select! {
                biased;
                () = &mut shutdown, if !self.stopping => self.stopping = true,
                Some(answer) = OptionFuture::from(reporting.as_mut()) => {
                    reporting = None;
                    let Some((grant, prepared)) = answer?? else {
                        tracing::warn!("the job was deleted, or this worker's lease ran out");
                        return Ok(());
                    };
                    self.receive(&grant, prepared);
                }
                Some(made) = self.in_flight.join_next() => {
                    let (made, reserved) = made?;
                    self.purse.finish(reserved);
                    self.account_for(made, reserved);
                }
                Some(retry) = self.delayed.next() => self.queue.push_front(retry.into_inner()),
                Some(slot) = OptionFuture::from(admission.as_mut().map(|(_, admit)| admit)) => {
                    admission = None;
                    self.start(slot);
                }
                () = &mut timer, if reporting.is_none() => {}
            }
        }
    }

    fn next_call(&self) -> Option<&Call> {
        self.queue.front().filter(|call| {
            !self.stopping && self.purse.affords(self.lanes[&call.predictor].worst(call))
        })
    }

    fn start(&mut self, slot: Slot) {
        let Some(call) = self.queue.pop_front() else { return };
        let reserved = self.lanes[&call.predictor].worst(&call);
        self.purse.start(reserved);
        let made = call.make(slot, Arc::clone(&self.room));
        self.in_flight.spawn(async move { (made.await, reserved) }.in_current_span());
    }

    /// How many more calls it would take to be far enough ahead.
    fn shortfall(&self) -> usize {
        let held = self.queue.len() + self.delayed.len();
        if self.stopping { 0 } else { (self.ahead + UNFLUSHED / 2).saturating_sub(held) }
    }

    fn report_due(&self) -> Instant {
        let has_news = !self.unflushed.is_empty()
            || self.work.pause.is_some()
            || !self.work.finished_tasks.is_empty();
        let unfunded = !self.stopping && !self.queue.is_empty() && self.next_call().is_none();
        let crowded = !self.unflushed.is_empty() && self.room.available_permits() <= UNFLUSHED / 2;
        let idle = self.in_flight.is_empty() && self.next_call().is_none();
        self.reported_at
            + if crowded || (idle && (has_news || self.just_claimed)) {
                Duration::ZERO
            } else if has_news || unfunded {
                GATHER
            } else {
                HEARTBEAT
            }
    }

    fn report(&mut self) -> Report {
        self.sequence += 1;
        let per_task = self.brief.askings.values().map(|a| a.voices() * a.draws).min().unwrap_or(1);
        let mut report = Report {
            sequence: self.sequence,
            work: std::mem::take(&mut self.work),
            held: self.open.keys().copied().collect(),
            claim: self.shortfall().div_ceil(per_task) as i64,
            ..Report::default()
        };
        let upcoming = self.queue.iter().take(if self.stopping { 0 } else { self.ahead });
        self.purse
            .fill_in(&mut report, upcoming.map(|call| self.lanes[&call.predictor].worst(call)));
        report
    }

    fn send_report(&mut self) -> JoinHandle<Answer> {
        let (report, unflushed) = (self.report(), std::mem::take(&mut self.unflushed));
        let (store, lease, brief) = (self.store.clone(), self.lease, Arc::clone(&self.brief));
        self.drained = report.claim > 0;
        let exchange = async move {
            let Some(grant) = ledger::deliver(&store, lease, &report).await? else {
                return Ok(None);
            };
            drop(unflushed);
            let prepared = ledger::patiently(|| prepare(&store, &brief, &grant.tasks)).await?;
            Ok(Some((grant, prepared)))
        };
        tokio::spawn(exchange.in_current_span())
    }

    fn receive(&mut self, grant: &Grant, prepared: Prepared) {
        self.reported_at = Instant::now();
        self.stopping |= !grant.proceed;
        self.just_claimed = !grant.tasks.is_empty();
        self.drained &= grant.tasks.is_empty();
        self.purse.receive(grant.funds);
        self.queue.extend(prepared.calls);
        self.work.done += prepared.reused.len() as i64;
        self.work.observations.extend(prepared.reused);
        for (task, draws) in prepared.tasks {
            match draws {
                0 => self.work.finished_tasks.push(task),
                _ => _ = self.open.insert(task, draws),
            }
        }
    }
}
