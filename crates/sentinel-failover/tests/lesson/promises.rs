//! What every solution promises, whatever happens to Redis, the database or an instance.

use bookstore::Fault;
use futures_util::future::join_all;
use harness::knobs::TTL;
use harness::load::History;
use sentinel_failover::exams::Exams;
use sentinel_failover::scenario::{Cohort, Plan};

use crate::*;

#[tokio::test]
async fn the_exam_stays_fresh_while_it_is_republished_through_a_failover() -> Result<()> {
    let ttl = ms(3000);
    let fleet = impatient()?.with(TTL, ttl).start(2).await?;
    let (topology, exams) = (fleet.topology()?, Exams(fleet.db().clone()));
    let first = exams.exam().await?.value;

    // Only instance 0 writes, so instance 1 depends on the change log.
    let request =
        |n| if n % 25 == 0 { republish(&format!("Edition {n}")).on(0) } else { Request::get(EXAM) };
    let trouble = async {
        topology.cut_replication().await?;
        tokio::time::sleep(ms(600)).await;
        topology.wait_for_new_primary(&topology.crash_primary().await?).await
    };
    let (replies, _) = tokio::try_join!(fleet.client().steady(50, ms(5000), request), trouble)?;

    let mut history = History::new(ttl);
    history.initially(EXAM, first);
    replies.iter().for_each(|reply| history.record(EXAM, reply));
    history.finally(EXAM, exams.exam().await?.value);
    assert_eq!(replies.errors(), 0);
    assert!(history.violations().is_empty(), "{:#?}", history.violations());
    Ok(())
}

#[tokio::test]
async fn an_instance_killed_in_mid_flow_has_committed_all_that_it_acknowledged() -> Result<()> {
    let lab = without_sentinel("solution")?;
    let fleet = lab.start(1).await?;
    let cohort = Cohort::start(&fleet, Plan::hurried(300), lab.rng())?;
    assert!(cohort.until(ms(60_000), |tally| tally.submitted >= 100).await);
    fleet.instance(0).kill().await?;

    let sitting = cohort.finish().await?;
    assert!(sitting.acknowledged() >= 100);
    assert_eq!(sitting.not_in_database(&fleet).await?, 0);
    Ok(())
}

#[tokio::test]
async fn answers_wait_for_their_commit_and_share_it() -> Result<()> {
    let fleet = without_sentinel("solution")?.start(1).await?;
    let session = session(&fleet).await?;
    fleet.inject(Fault::HoldNext).await?;
    let before = fleet.stats().await?;

    let answers = join_all((1..=100).map(|question| fleet.send(submit(&session, question, 1))));
    let release = async {
        let all_wait = |now: harness::service::Stats| {
            now.requests == before.requests + 100 && now.db.queries_held == 1
        };
        fleet.until("the answers to arrive", all_wait).await?;
        let released_at = std::time::SystemTime::now();
        fleet.inject(Fault::Release).await.map(|()| released_at)
    };
    let (replies, released_at) = tokio::join!(answers, release);

    let released_at = released_at?;
    assert!(replies.iter().all(|reply| reply.status == 200 && reply.received_at > released_at));
    // The held one and the one after it, and a few for stragglers that had arrived and not yet queued.
    assert!(fleet.stats().await?.db.queries - before.db.queries <= 10);
    assert_eq!(ok(&fleet, get(&session, "next")).await?["question"], Value::Null);
    Ok(())
}

#[tokio::test]
async fn the_exam_is_warm_before_the_first_student() -> Result<()> {
    let fleet = without_sentinel("solution")?.start(1).await?;
    fleet.redis().kill().await?;
    fleet.inject(Fault::Fail).await?;
    assert_eq!(fleet.send(Request::get(EXAM)).await.status, 200);
    Ok(())
}

#[tokio::test]
async fn junk_in_redis_and_a_frozen_redis_fail_no_request() -> Result<()> {
    let mut fleet = without_sentinel("solution")?.with(DEADLINE, ms(200)).prepare().await?;
    fleet.redis().query::<()>(&redis::Cmd::set(exam_key(&fleet), "[1,2,junk")).await?;
    fleet.launch(1).await?;
    assert_eq!(ok(&fleet, Request::get(EXAM)).await?["title"], "How caches fail");

    fleet.redis().freeze().await?;
    fleet.instance(0).restart().await?;
    let session = session(&fleet).await?;
    ok(&fleet, republish("Frozen")).await?;
    ok(&fleet, submit(&session, 1, 1)).await?;
    assert_eq!(ok(&fleet, get(&session, "next")).await?["question"], 2);
    assert_eq!(ok(&fleet, Request::get(EXAM)).await?["title"], "Frozen");
    Ok(())
}

#[tokio::test]
async fn without_the_database_copies_are_marked_stale_and_nothing_is_acknowledged() -> Result<()> {
    let fleet = without_sentinel("solution")?.with(TTL, ms(1000)).start(1).await?;
    let session = session(&fleet).await?;
    ok(&fleet, submit(&session, 7, 3)).await?;
    cached(fleet.redis(), &(fleet.db().prefix("sheet") + &session), r#""7":3"#).await?;
    fleet.inject(Fault::Fail).await?;

    let copy = fleet.send(get(&session, "answers")).await;
    assert!(copy.stale, "{copy}");
    assert_eq!(copy.json::<Value>()?, json!([{ "question": 7, "choice": 3 }]));
    for request in [start(), submit(&session, 8, 1), get(&session, "next"), republish("Never")] {
        let reply = fleet.send(request).await;
        assert!(reply.status == 503 && reply.retry_after, "{reply}");
    }
    harness::patience::eventually("the exam to go stale", || async {
        let reply = fleet.send(Request::get(EXAM)).await;
        assert!(reply.status == 200 && (reply.stale || reply.age() <= Some(ms(1000))), "{reply}");
        Ok(reply.stale.then_some(()))
    })
    .await
}

#[tokio::test]
async fn the_exam_closes_at_once_though_its_text_is_cached() -> Result<()> {
    let fleet = without_sentinel("solution")?.start(1).await?;
    let session = session(&fleet).await?;
    ok(&fleet, submit(&session, 1, 1)).await?;

    for shut in [
        "UPDATE exams SET closes_at = unixepoch()",
        "UPDATE exams SET opens_at = 4e9, closes_at = 5e9",
    ] {
        fleet.sql(shut).await?;
        for request in [submit(&session, 1, 4), start(), get(&session, "next")] {
            assert_eq!(fleet.send(request).await.status, 403);
        }
    }
    assert_eq!(
        ok(&fleet, get(&session, "answers")).await?,
        json!([{ "question": 1, "choice": 1 }])
    );
    Ok(())
}

#[tokio::test]
async fn a_change_by_sql_shows_within_a_second() -> Result<()> {
    let fleet = without_sentinel("solution")?.start(1).await?;
    fleet.sql("UPDATE exams SET title = 'By hand'").await?;
    tokio::time::sleep(ms(1000)).await;
    assert_eq!(ok(&fleet, Request::get(EXAM)).await?["title"], "By hand");

    fleet.sql("DELETE FROM exams").await?;
    tokio::time::sleep(ms(1000)).await;
    assert_eq!(fleet.send(Request::get(EXAM)).await.status, 404);
    Ok(())
}
