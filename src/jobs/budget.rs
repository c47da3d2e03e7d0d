//! How a job's caps are kept. A call starts only once its worst cost has been reserved in the
//! database, so the caps hold across processes and through crashes.

use crate::corpus::Package;
use crate::invalid::{Invalid, InvalidKind};
use crate::predict::Predictor;
use crate::providers::Nanos;
use crate::store::jobs::Caps;
use crate::store::leases::{Balance, Funds};
use crate::store::spec::{Cause, Reason};

impl Funds {
    fn covers(self, other: Self) -> bool {
        self.nanos >= other.nanos && self.calls >= other.calls
    }

    fn min(self, other: Self) -> Self {
        Self { nanos: self.nanos.min(other.nanos), calls: self.calls.min(other.calls) }
    }

    /// Neither amount goes below zero.
    fn saturating_sub(self, other: Self) -> Self {
        Self { nanos: (self.nanos - other.nanos).max(0), calls: (self.calls - other.calls).max(0) }
    }
}

impl std::ops::Add for Funds {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { nanos: self.nanos.saturating_add(other.nanos), calls: self.calls + other.calls }
    }
}

/// Refuses a job whose spending no cap would bound.
pub fn check_bounded(
    predictors: &[Predictor],
    packages: &[Package],
    caps: Caps,
) -> Result<(), Invalid> {
    let setups = || predictors.iter().filter_map(Predictor::model_setup);
    let unpriced = setups().find(|setup| setup.model.price.is_none());
    let Some(unpriced) = unpriced.filter(|_| caps.calls.is_none()) else { return Ok(()) };
    let sizes = || packages.iter().map(|package| package.variants.len());
    let calls = setups().flat_map(|setup| {
        sizes().map(|size| setup.groups(size).count() * setup.voices() * setup.draws_for(size))
    });
    let (id, calls) = (unpriced.model.id(), calls.sum::<usize>());
    let message = format!(
        "is needed, because {id} has no known price, so a cap in dollars cannot bound it. This takes \
         {calls} calls before retries. Or set input_usd_per_million and output_usd_per_million \
         (0 for a free model) under [models.\"{id}\"] in the configuration file"
    );
    Err(Invalid::new("max_calls", message).of_kind(InvalidKind::UnpricedModel))
}

/// What a worker asks of its job's budget.
#[derive(Default)]
pub struct FundsRequest {
    /// To stay reserved: for calls in flight, and for those about to be made.
    pub keep: Funds,
    /// Further funds that it could use.
    pub want: Funds,
    /// The next call's worst cost, if it holds less than that.
    pub need: Funds,
    /// Why its calls are failing, if they are.
    pub failing: Option<Reason>,
}

pub enum Decision {
    Grant(Funds),
    /// Calls in flight mostly cost less than was reserved, so more may come free.
    Wait,
    Pause(Reason),
}

pub fn decide(balance: &Balance, request: &FundsRequest) -> Decision {
    let committed = balance.reserved_by_others + request.keep;
    let free = balance.left.saturating_sub(committed);
    if free.covers(request.need) {
        return Decision::Grant(request.want.min(free));
    } else if committed != Funds::default() {
        return Decision::Wait;
    }
    let mut cap = if free.calls < request.need.calls {
        Reason::new(Cause::CallCap, "The job has reached its cap on calls.")
    } else {
        Reason::new(Cause::CostCap, "One more call could pass the job's cap on cost.")
    };
    if cap.code == Cause::CostCap && balance.unconfirmed.nanos > 0 {
        cap.message += &format!(
            " ${:.4} of it is held for calls whose cost was never reported.",
            balance.unconfirmed.nanos as f64 / 1e9
        );
    } else if cap.code == Cause::CallCap && balance.unconfirmed.calls > 0 {
        cap.message += &format!(
            " {} of them are held for calls that a worker may have made before it died.",
            balance.unconfirmed.calls
        );
    }
    // Failing calls use up the caps too, and a higher cap alone would not help.
    Decision::Pause(match &request.failing {
        Some(failing) => Reason {
            code: failing.code,
            field: cap.field,
            message: format!(
                "{} These calls count against the caps. {}",
                failing.message, cap.message
            ),
            fix: format!("Wait until the provider answers again. {}", cap.fix),
        },
        None => cap,
    })
}

/// The part of a job's budget that one worker holds.
#[derive(Default)]
pub struct Reservation {
    /// Not yet given to a call.
    ready: Funds,
    in_flight: Funds,
}

impl Reservation {
    pub fn affords(&self, call: Funds) -> bool {
        self.ready.covers(call)
    }

    pub fn start(&mut self, call: Funds) {
        self.ready = self.ready.saturating_sub(call);
        self.in_flight = self.in_flight + call;
    }

    /// The call's true cost goes into the next report, which also gives up its reservation.
    pub fn finish(&mut self, call: Funds) {
        self.in_flight = self.in_flight.saturating_sub(call);
    }

    /// A call cost this much more than was reserved for it.
    pub fn overdraw(&mut self, nanos: Nanos) {
        self.ready = self.ready.saturating_sub(Funds { nanos, calls: 0 });
    }

    pub fn receive(&mut self, granted: Funds) {
        self.ready = self.ready + granted;
    }

    /// Asks for enough to make the `upcoming` calls, and hands back anything beyond that.
    pub fn request(&mut self, upcoming: impl Iterator<Item = Funds>) -> FundsRequest {
        let mut upcoming = upcoming.peekable();
        let next = upcoming.peek().copied().unwrap_or_default();
        let wanted = upcoming.fold(Funds::default(), |sum, call| sum + call);
        // Too little for one call is no use here, and may be just what another worker lacks.
        let need;
        (self.ready, need) = if self.affords(next) {
            (self.ready.min(wanted), Funds::default())
        } else {
            (Funds::default(), next)
        };
        let want = wanted.saturating_sub(self.ready);
        FundsRequest { keep: self.ready + self.in_flight, want, need, failing: None }
    }
}
