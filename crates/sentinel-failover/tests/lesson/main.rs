//! The lesson's tests. `problem` is red until `src/service.rs` is fixed; the rest prove the solution.

#![cfg(test)]

mod chaos;
mod corners;
mod defences;
mod passwords;
mod problem;
mod promises;
mod routes;
mod variants;

use std::time::Duration;

use anyhow::{Context, Result};
use axum::http::Method;
use bookstore::Demand;
use harness::knobs::DEADLINE;
use harness::load::{Reply, Request};
use harness::ms;
use harness::{Fleet, Lab, Layout, Lesson};
use sentinel_failover::LESSON;
use sentinel_failover::scenario::{EXAM, republish};
use serde_json::{Value, json};

const PROGRAM: &str = env!("CARGO_BIN_EXE_sentinel-failover");

/// The lesson as `serve --redis` runs it.
static ON_ONE_SERVER: Lesson = Lesson { redis: |_| Layout::Servers(1), ..LESSON };

fn lab(variant: &str) -> Result<Lab> {
    Lab::for_test(&LESSON, PROGRAM, variant)
}

/// The solution with a deadline that is really reached, for a test that freezes something.
fn impatient() -> Result<Lab> {
    Ok(lab("solution")?.with(DEADLINE, ms(500)))
}

fn without_sentinel(variant: &str) -> Result<Lab> {
    Lab::for_test(&ON_ONE_SERVER, PROGRAM, variant)
}

fn start() -> Request {
    Request::new(Method::POST, format!("{EXAM}/sessions"))
}

async fn session(fleet: &Fleet) -> Result<String> {
    let reply = fleet.send(start()).await;
    assert_eq!(reply.status, 201, "{reply}");
    Ok(reply.json::<Value>()?["session_id"].as_str().context("no session_id")?.to_owned())
}

fn submit(session: &str, question: i64, choice: i64) -> Request {
    let body = json!({ "question": question, "choice": choice });
    Request::post(format!("/sessions/{session}/answers"), body)
}

fn get(session: &str, what: &str) -> Request {
    Request::get(format!("/sessions/{session}/{what}"))
}

/// Sends `request`, which must get a 200 that isn't stale, and returns the body.
async fn ok(fleet: &Fleet, request: Request) -> Result<Value> {
    let reply = fleet.send(request).await;
    assert!(reply.status == 200 && !reply.stale, "{reply}");
    reply.json()
}

/// The Redis key of the solution's copy of the exam.
fn exam_key(fleet: &Fleet) -> String {
    fleet.db().prefix("exam") + "demo"
}

/// Waits until `key` in `server` holds `text`.
async fn cached(server: &harness::servers::RedisServer, key: &str, text: &str) -> Result<()> {
    harness::patience::eventually(&format!("{key} to hold {text}"), || async {
        let value: Option<String> = server.query(&redis::Cmd::get(key)).await?;
        Ok(value.filter(|value| value.contains(text)).map(drop))
    })
    .await
}
