//! The part of a job's budget that one worker holds. A call starts only once its worst cost has
//! been reserved in the database, so the cap holds across processes and through crashes.

use crate::store::leases::{Funds, Report};

#[derive(Default)]
pub struct Purse {
    /// Reserved, and not yet given to a call.
    ready: Funds,
    in_flight: Funds,
}

impl Purse {
    pub fn affords(&self, call: Funds) -> bool {
        self.ready.covers(call)
    }

    pub fn start(&mut self, call: Funds) {
        self.ready = self.ready - call;
        self.in_flight = self.in_flight + call;
    }

    /// The call's true cost goes into the next report, which also gives up its reservation.
    pub fn finish(&mut self, call: Funds) {
        self.in_flight = self.in_flight - call;
    }

    pub fn receive(&mut self, granted: Funds) {
        self.ready = self.ready + granted;
    }

    /// Asks for enough to make the `upcoming` calls, and hands back anything beyond that.
    pub fn fill_in(&mut self, report: &mut Report, upcoming: impl Iterator<Item = Funds>) {
        let mut upcoming = upcoming.peekable();
        let next = upcoming.peek().copied().unwrap_or_default();
        let wanted = upcoming.fold(Funds::default(), |sum, call| sum + call);
        // Too little for one call is no use here, and may be just what another worker lacks.
        (self.ready, report.need) = if self.affords(next) {
            (self.ready.min(wanted), Funds::default())
        } else {
            (Funds::default(), next)
        };
        report.keep = self.ready + self.in_flight;
        report.want = wanted - self.ready;
    }
}
