//! What the routes make of good and bad input.

use harness::knobs::{QUERY_DELAY, TTL};
use redis_outage::scenario::revised;
use serde_json::{Value, json};

use crate::*;

#[tokio::test]
async fn bad_input_gets_a_reason_and_changes_nothing() -> Result<()> {
    let path = format!("/books/{}", Isbn::nth(0));
    let with = |field: &str, value: Value| {
        let mut body: Value = serde_json::from_str(&revised(0, 1).body).unwrap();
        body[field] = value;
        Request::put(&path, body)
    };
    let cases = [
        (Request::book("12345"), 400, "13 digits"),
        (Request::book("9781000000000"), 400, "check digit"),
        (Request::nth_book(60_000), 404, "no book"),
        (revised(60_000, 1), 404, "no book"),
        (Request { path: "/books/x".into(), ..revised(0, 1) }, 400, "13 digits"),
        (Request { path: path.clone(), ..revised(1, 1) }, 400, "the path names"),
        (Request { body: "{".into(), ..revised(0, 1) }, 400, "JSON"),
        (Request::put(&path, json!({ "title": "Part of a book" })), 400, "missing field"),
        (with("title", " ".into()), 400, "title"),
        (with("price_cents", (-1).into()), 400, "price_cents"),
        (with("category_id", 99.into()), 400, "category_id"),
        (with("title", "x".repeat(70_000).into()), 413, "64 KiB"),
    ];
    for variant in ["naive", "deadline", "bulkhead", "solution"] {
        let fleet = lab(variant)?.with(QUEUE_WAIT, secs(60)).start(1).await?;
        for (request, status, cause) in &cases {
            let reply = fleet.send(request.clone()).await;
            let error = reply.json::<Value>()?["error"].to_string();
            assert!(reply.status == *status && error.contains(cause), "{variant}: {reply}");
        }
        assert_eq!(fleet.db().book(Isbn::nth(0)).await?.stamp.version, 1, "{variant}");
    }
    Ok(())
}

#[tokio::test]
async fn a_reply_can_be_edited_and_put_back_under_an_isbn_with_hyphens() -> Result<()> {
    let fleet = patient()?.start(1).await?;
    let mut body: Value = fleet.send(Request::nth_book(42)).await.json()?;
    body["title"] = "'); DROP TABLE books; -- Ünïcödé".into();
    body["version"] = 999_999.into();

    let written = fleet.send(Request::put("/books/978-1-00-000042-9", &body)).await;
    let read: Value = fleet.send(Request::nth_book(42)).await.json()?;
    assert_eq!(
        (written.status, &read["title"], &read["version"]),
        (200, &body["title"], &2.into())
    );
    Ok(())
}

#[tokio::test]
async fn a_book_that_someone_else_adds_replaces_a_cached_404() -> Result<()> {
    let fleet = patient()?.start(1).await?;
    assert_eq!(fleet.send(Request::nth_book(60_000)).await.status, 404);
    fleet.db().insert_book(serde_json::from_str(&revised(60_000, 1).body)?).await?;
    tokio::time::sleep(harness::load::MAX_STALENESS).await;
    assert_eq!(fleet.send(Request::nth_book(60_000)).await.status, 200);
    Ok(())
}

#[tokio::test]
async fn a_ttl_shorter_than_the_query_gives_a_marked_answer() -> Result<()> {
    let fleet = patient()?.with(TTL, ms(1)).with(QUERY_DELAY, ms(20)).start(1).await?;
    let reply = fleet.send(Request::nth_book(0)).await;
    assert!(reply.status == 200 && reply.stale, "{reply}");
    Ok(())
}
