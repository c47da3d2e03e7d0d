//! One process's work on one job that asks models. A single task owns all of its state, and reacts
//! to a free slot, a finished call, a retry coming due, or the answer to its last report.

mod losses;
mod outcome;
mod streak;
mod waiting;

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
use uuid::Uuid;

use super::budget::Reservation;
use super::calls::{FinishedCall, ModelCall};
use super::gate::{Gate, Slot};
use super::prepare::{OpenTask, Prepared, Preparer};
use super::reports::{Grant, HEARTBEAT, Report, Reporter};
use super::waits::WaitLog;
use super::{Resources, reasons};
use crate::providers::Nanos;
use crate::store::StoreError;
use crate::store::jobs::JobRow;
use crate::store::leases::{Funds, Work};
use crate::store::spec::Reason;
use crate::store::tasks::TaskKind;
use outcome::PredictorState;

/// The most results that a process holds without their being durable.
pub const UNFLUSHED: usize = 128;
/// How long results gather before they are reported, unless half of that room is taken first.
const GATHER: Duration = Duration::from_millis(25);
/// Tasks are claimed for about this many reports at a time, which spares the rest five statements.
const REPORTS_PER_CLAIM: usize = 12;

type ReportResult = Result<Option<(Grant, Prepared)>, StoreError>;

pub struct Run {
    job_id: Uuid,
    reporter: Reporter,
    preparer: Arc<Preparer>,
    predictors: HashMap<i16, PredictorState>,
    /// For results that are not yet durable.
    room: Arc<Semaphore>,
    /// As in a ranking: if one text is given up, the job has no result.
    has_one_package: bool,
    /// Calls to keep funded and waiting, so that none waits for the database.
    ahead: usize,

    queue: VecDeque<ModelCall>,
    delayed: DelayQueue<ModelCall>,
    in_flight: JoinSet<(FinishedCall, Funds)>,
    open: HashMap<i32, OpenTask>,
    reservation: Reservation,
    /// What the job could still spend at the last report.
    nanos_left: Nanos,
    /// When the last reply came, or the run started.
    answered_at: Instant,
    wait_log: WaitLog,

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
    /// Fails if this process lacks one of the job's providers.
    pub fn new(
        resources: Arc<Resources>,
        job: &JobRow,
        gates: &[Arc<Gate>],
        room: Arc<Semaphore>,
    ) -> Result<Self, Reason> {
        let (preparer, mut predictors) = (Preparer::new(job.id, &job.spec), HashMap::new());
        for (&index, setup) in &preparer.setups {
            let model = &setup.model;
            let gate = gates.iter().find(|gate| gate.provider.serves(model)).ok_or_else(|| {
                let has_name = gates.iter().any(|gate| gate.provider.name == model.provider);
                reasons::no_provider(model, has_name)
            })?;
            // Each variant is a task unless they are asked together, and a package has at least two.
            let tasks = match job.spec.predictors.len() {
                _ if setup.listwise => job.spec.planned_packages,
                1 => job.total as usize / (setup.voices() * setup.draws),
                _ => job.spec.planned_packages * 2,
            };
            predictors.insert(index, PredictorState::new(Arc::clone(gate), setup, tasks));
        }
        let concurrency =
            predictors.values().map(|state| state.gate.provider.max_concurrency).max();
        Ok(Self {
            job_id: job.id,
            reporter: Reporter::new(resources, job.id, TaskKind::Ask),
            preparer: Arc::new(preparer),
            predictors,
            room,
            has_one_package: job.spec.planned_packages == 1,
            ahead: concurrency.unwrap_or(0) + UNFLUSHED,
            queue: VecDeque::new(),
            delayed: DelayQueue::new(),
            in_flight: JoinSet::new(),
            open: HashMap::new(),
            reservation: Reservation::default(),
            nanos_left: 0,
            answered_at: Instant::now(),
            wait_log: WaitLog::default(),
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
        let mut reporting: Option<JoinHandle<ReportResult>> = None;
        let mut timer = std::pin::pin!(sleep_until(Instant::now()));
        let mut shutdown = std::pin::pin!(shutdown.cancelled());
        loop {
            if reporting.is_none() {
                let over = self.stopping || (self.drained && self.open.is_empty());
                if over && self.in_flight.is_empty() {
                    let report = Report { release: true, ..self.report() };
                    self.reporter.send(&report).await?;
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
                    next.map(|p| (p, Box::pin(Arc::clone(&self.predictors[&p].gate).admit()) as _));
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
                Some(finished) = self.in_flight.join_next() => {
                    let (finished, reserved) = finished?;
                    self.reservation.finish(reserved);
                    self.account_for(finished, reserved);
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

    fn next_call(&self) -> Option<&ModelCall> {
        self.queue.front().filter(|call| {
            let state = &self.predictors[&call.predictor];
            let worst = state.worst(call);
            !self.stopping
                && self.reservation.affords(worst)
                && state.may_start(worst, self.nanos_left)
        })
    }

    fn start(&mut self, slot: Slot) {
        let Some(call) = self.queue.pop_front() else { return };
        let Some(state) = self.predictors.get_mut(&call.predictor) else { return };
        let reserved = state.worst(&call);
        state.in_flight += 1;
        self.reservation.start(reserved);
        let finished = call.make(slot, Arc::clone(&state.template), Arc::clone(&self.room));
        self.in_flight.spawn(async move { (finished.await, reserved) }.in_current_span());
    }

    /// How many more calls to claim: none until it runs short, and then more the faster they go.
    fn calls_wanted(&self) -> usize {
        let held = self.queue.len() + self.delayed.len();
        match (self.ahead + UNFLUSHED / 2).saturating_sub(held) {
            shortfall if shortfall == 0 || self.stopping => 0,
            shortfall => shortfall + REPORTS_PER_CLAIM * self.unflushed.len(),
        }
    }

    fn report_due(&self) -> Instant {
        let has_news = !self.unflushed.is_empty()
            || self.work.stop.is_some()
            || !self.work.finished_tasks.is_empty();
        let is_unfunded = |call: &ModelCall| {
            !self.reservation.affords(self.predictors[&call.predictor].worst(call))
        };
        let unfunded = !self.stopping && self.queue.front().is_some_and(is_unfunded);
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
        let setups = self.preparer.setups.values();
        let per_task = setups.map(|setup| setup.voices() * setup.draws).min().unwrap_or(1);
        let waiting = self.waiting();
        waiting.iter().for_each(|reason| self.wait_log.note(self.job_id, reason));
        let upcoming = self.queue.iter().take(if self.stopping { 0 } else { self.ahead });
        let mut funds = self
            .reservation
            .request(upcoming.map(|call| self.predictors[&call.predictor].worst(call)));
        funds.failing = self.predictors.values().find_map(PredictorState::failing);
        let (mut work, wanted) = (std::mem::take(&mut self.work), self.calls_wanted());
        // At full speed, finished tasks wait for the next claim. Their observations do not.
        if wanted == 0 && !self.stopping && self.unflushed.len() >= UNFLUSHED / 4 {
            self.work.finished_tasks = std::mem::take(&mut work.finished_tasks);
        }
        Report {
            sequence: self.sequence,
            work,
            funds,
            held: self.open.keys().copied().collect(),
            claim: wanted.div_ceil(per_task) as i64,
            waiting,
            release: false,
        }
    }

    fn send_report(&mut self) -> JoinHandle<ReportResult> {
        let (report, unflushed) = (self.report(), std::mem::take(&mut self.unflushed));
        let (job_id, reporter) = (self.job_id, self.reporter.clone());
        let preparer = Arc::clone(&self.preparer);
        self.drained = report.claim > 0;
        let exchange = async move {
            let Some(grant) = reporter.send(&report).await? else { return Ok(None) };
            drop(unflushed);
            let resources = &reporter.resources;
            let prepare = || preparer.prepare(resources, &grant.tasks);
            let prepared = resources.until_stored(job_id, prepare).await?;
            Ok(Some((grant, prepared)))
        };
        tokio::spawn(exchange.in_current_span())
    }

    fn receive(&mut self, grant: &Grant, prepared: Prepared) {
        self.reported_at = Instant::now();
        self.stopping |= !grant.proceed;
        self.just_claimed = !grant.tasks.is_empty();
        self.drained &= grant.tasks.is_empty();
        self.reservation.receive(grant.funds);
        self.nanos_left = grant.nanos_left;
        for (&index, state) in &mut self.predictors {
            state.allow_for(&self.preparer.setups[&index].model, grant.overruns.of(index));
        }
        self.queue.extend(prepared.calls);
        if !prepared.reused.is_empty() {
            self.answered_at = self.reported_at;
        }
        self.work.done += prepared.reused.len() as i64;
        self.work.observations.extend(prepared.reused);
        for open in prepared.tasks {
            if open.unsettled == 0 {
                self.work.finished_tasks.push(open.id);
            } else if let Some(state) = self.predictors.get_mut(&open.task.predictor) {
                state.losses.start_task(open.task.package);
                self.open.insert(open.id, open);
            }
        }
    }
}
