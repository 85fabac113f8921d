//! Whether the acknowledged answers are still there.

use anyhow::Result;
use futures_util::future::try_join_all;
use futures_util::{StreamExt, stream};
use harness::load::Request;
use harness::report::{Limit, Outcome};
use harness::{Fleet, Instance};

use super::student::Student;
use super::*;
use crate::exams::{Answer, Exams, SessionId};

impl Sitting {
    // ANCHOR: audit
    /// Kills the instances, starts new ones, and asks them for every student's answers.
    pub async fn lost(&self, fleet: &Fleet) -> Result<u64> {
        try_join_all(fleet.instances().iter().map(Instance::restart)).await?;
        let missing = stream::iter(self.answering()).map(async |(session, student)| {
            student.missing_from(&answers_of(fleet, session).await)
        });
        Ok(missing.buffer_unordered(512).fold(0, async |sum, missing| sum + missing).await)
    }
    // ANCHOR_END: audit

    /// How many acknowledged answers aren't in the table `answers`.
    pub async fn not_in_database(&self, fleet: &Fleet) -> Result<u64> {
        let ours =
            |(session, student): (&str, _)| Some((session.parse::<SessionId>().ok()?, student));
        let students: Vec<(_, &Student)> = self.answering().filter_map(ours).collect();
        let (exams, mut found) = (Exams(fleet.db().clone()), 0);
        for chunk in students.chunks(10_000) {
            let sheets = exams.sheets(chunk.iter().map(|&(session, _)| session).collect()).await?;
            for ((_, student), sheet) in chunk.iter().zip(sheets) {
                let kept = sheet.map(|sheet| sheet.value.answers.list()).unwrap_or_default();
                found += student.acknowledged() - student.missing_from(&kept);
            }
        }
        Ok(self.acknowledged() - found)
    }

    /// How many answers were acknowledged.
    pub fn acknowledged(&self) -> u64 {
        self.students.iter().map(Student::acknowledged).sum()
    }

    /// What every scenario reports, with the targets that the solution has in all of them.
    pub(super) async fn outcome(&self, title: String, fleet: &Fleet) -> Result<Outcome> {
        Ok(Outcome::new(title)
            .figure(FAILED, self.tally.failed)
            .figure(LOST, self.lost(fleet).await?)
            .figure(WRONG, self.tally.wrong)
            .figure(SENT, self.tally.requests)
            .latency_in("", self.tally.latency())
            .figure_in(ANSWERS, ACKNOWLEDGED, self.acknowledged())
            .figure_in(ANSWERS, NOT_IN_DATABASE, self.not_in_database(fleet).await?)
            .target(FAILED, Limit::at_most(0))
            .target(LOST, Limit::at_most(0))
            .target(WRONG, Limit::at_most(0))
            .target_in(ANSWERS, NOT_IN_DATABASE, Limit::at_most(0)))
    }

    fn answering(&self) -> impl Iterator<Item = (&str, &Student)> {
        let students = self.students.iter().filter(|student| student.acknowledged() > 0);
        students.filter_map(|student| Some((student.session.as_deref()?, student)))
    }
}

/// What the service has for one session. A service that is only busy has lost nothing, so it gets
/// a few seconds' more time.
async fn answers_of(fleet: &Fleet, session: &str) -> Vec<Answer> {
    let ask = || fleet.send(Request::get(format!("/sessions/{session}/answers")));
    let mut reply = ask().await;
    for _ in 0..5 {
        if reply.status == 503 || reply.stale {
            tokio::time::sleep(ms(1000)).await;
            reply = ask().await;
        }
    }
    reply.json().unwrap_or_default()
}
