//! The solution's routes. None of them needs Redis.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use harness::service::{ApiError, JsonBody, json, stale};
use kit::{Entry, Stamped};
use redis_outage::solution::Served;

use super::{Batcher, Copies, Published};
use crate::exams::{
    Answer, Answers, Exam, Exams, Next, Refusal, Republish, SessionId, Sheet, Write,
};

pub(super) struct Service {
    pub exams: Exams,
    pub ttl: Duration,
    pub exam: Arc<Published<String, Option<Exam>>>,
    pub reads: Batcher<SessionId, Result<Stamped<Sheet>, Refusal>>,
    pub writes: Batcher<Write, Result<Stamped<Sheet>, Refusal>>,
    pub copies: Copies,
}

type Platform = State<Arc<Service>>;

pub(super) fn routes(service: Service) -> Router {
    Router::new()
        .route("/exams/demo", get(exam).put(republish))
        .route("/exams/demo/sessions", post(start_session))
        .route("/sessions/{id}/next", get(next))
        .route("/sessions/{id}/answers", get(answers).post(submit))
        .with_state(Arc::new(service))
}

async fn exam(State(service): Platform) -> Result<Response, ApiError> {
    let Served { entry, is_stale } = service.exam.get().await?;
    let reply = exam_reply(&entry)?;
    Ok(if is_stale { stale(reply) } else { reply })
}

async fn republish(
    State(service): Platform,
    JsonBody(Republish { title }): JsonBody<Republish>,
) -> Result<Response, ApiError> {
    let entry = Entry::new(service.exams.republish(&title).await?, service.ttl);
    service.exam.republish(entry.clone());
    exam_reply(&entry)
}

async fn start_session(State(service): Platform) -> Result<(StatusCode, Response), ApiError> {
    let session = service.writes.call(Write::Start).await??.value.session;
    Ok((StatusCode::CREATED, json(format!(r#"{{"session_id":"{session}"}}"#))))
}

// ANCHOR: routes
async fn submit(
    State(service): Platform,
    Path(id): Path<String>,
    JsonBody(answer): JsonBody<Answer>,
) -> Result<Json<Answer>, ApiError> {
    service.writes.call(Write::Answer(id.parse()?, answer)).await??;
    Ok(Json(answer))
}

async fn next(
    State(service): Platform,
    Path(id): Path<String>,
) -> Result<Json<Stamped<Next>>, ApiError> {
    let sheet = service.reads.call(id.parse()?).await??;
    sheet.value.ensure_open()?;
    Ok(Json(sheet.map(|sheet| sheet.answers.next())))
}

async fn answers(State(service): Platform, Path(id): Path<String>) -> Result<Response, ApiError> {
    let session = id.parse()?;
    match service.reads.call(session).await {
        Ok(sheet) => Ok(Json(sheet?.value.answers.list()).into_response()),
        Err(error) => {
            let copy: Entry<Answers> = service.copies.read(&session).await.ok_or(error)?;
            Ok(stale(Json(copy.value().list())))
        }
    }
}
// ANCHOR_END: routes

fn exam_reply(entry: &Entry<Option<Exam>>) -> Result<Response, ApiError> {
    entry.value().as_ref().ok_or(Refusal::NoExam)?;
    Ok(json(entry.json()?))
}
