//! The database file, its queries and its change log, as a follower sees it.

#![cfg(test)]

use std::time::Duration;

use cachelab_bookstore::*;
use kit::{Floor, Follower, FollowerSettings};
use sqlx::ConnectOptions;
use sqlx::sqlite::SqliteConnectOptions;
use tempfile::TempDir;

async fn database() -> (TempDir, Database) {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("books.db");
    create_if_absent(&path, "").await.unwrap();
    (folder, Database::open(&path, DbSettings::default()).await.unwrap())
}

async fn follower(db: &Database, patience: Duration) -> Follower<Isbn> {
    Follower::start(db.clone(), FollowerSettings { max_lag: Duration::from_millis(100), patience })
        .await
}

fn book(n: u32, title: &str) -> Book {
    Book { isbn: Isbn::nth(n), title: title.into(), price_cents: 100, category_id: 1 }
}

#[tokio::test]
async fn the_seed_has_every_book_best_seller_first() {
    let (_folder, db) = database().await;
    let expected: Vec<_> = (0..BOOKS).map(Isbn::nth).collect();
    assert!(db.best_sellers(BOOKS + 1).await.unwrap() == expected);
    assert_eq!(db.category_sales().await.unwrap().value.categories.len(), CATEGORIES as usize);
}

#[tokio::test]
async fn lookups_count_whether_or_not_they_find_a_book() {
    let (_folder, db) = database().await;
    assert_eq!(db.book("' OR 1=1 --").await.unwrap().value, None);
    assert_eq!(db.books(&[Isbn::nth(1), Isbn::nth(BOOKS)]).await.unwrap().value.len(), 1);
    let expected = Counts { queries: 2, books_read: 3, books_found: 1, ..Counts::default() };
    assert_eq!(db.counts(), expected);
}

#[tokio::test]
async fn a_scan_shows_every_isbn_once_or_fails() {
    let (_folder, db) = database().await;
    let junk = "INSERT INTO books (isbn, title, price_cents, category_id) VALUES
        ('9781000000009,9780306406157', '', 0, 1), ('9781000000001', '', 0, 1), (x'ff', '', 0, 1)";
    db.query(Demand::Other, async |db| sqlx::query(junk).execute(db).await).await.unwrap();

    let mut seen = Vec::new();
    db.scan_isbns(|isbn| seen.push(isbn)).await.unwrap();
    assert!(seen.into_iter().eq((0..BOOKS).map(Isbn::nth)));

    db.inject(Fault::FailAfter(1));
    assert!(db.scan_isbns(drop).await.is_err());
}

#[tokio::test]
async fn writes_raise_the_version_and_refused_ones_change_nothing() {
    let (_folder, db) = database().await;
    let written = db.insert_book(book(BOOKS, "'); DROP TABLE books; --")).await.unwrap().unwrap();
    assert_eq!(written.stamp.version, 2);

    assert_eq!(db.insert_book(book(BOOKS, "Taken")).await.unwrap(), None);
    assert_eq!(db.update_book(book(BOOKS + 1, "Absent")).await.unwrap(), None);
    assert!(matches!(db.update_book(book(BOOKS, " ")).await, Err(DbError::Invalid(_))));

    let read = db.book(Isbn::nth(BOOKS)).await.unwrap();
    assert_eq!((read.value, read.stamp.version), (Some(written.value), 2));
}

#[tokio::test]
async fn an_existing_file_keeps_its_rows() {
    let (folder, db) = database().await;
    db.update_book(book(0, "Edited")).await.unwrap();
    create_if_absent(&folder.path().join("books.db"), "CREATE TABLE IF NOT EXISTS extra (x)")
        .await
        .unwrap();
    assert_eq!(db.book(Isbn::nth(0)).await.unwrap().value.unwrap().title, "Edited");
}

#[tokio::test]
async fn other_files_are_refused_and_left_alone() {
    let folder = TempDir::new().unwrap();
    let (text, foreign) = (folder.path().join("notes.txt"), folder.path().join("other.db"));
    std::fs::write(&text, "my notes").unwrap();
    let mut other = SqliteConnectOptions::new()
        .filename(&foreign)
        .create_if_missing(true)
        .connect()
        .await
        .unwrap();
    sqlx::query("CREATE TABLE books (x)").execute(&mut other).await.unwrap();

    for (path, cause) in [(text, "not a database"), (foreign, "another program")] {
        let before = std::fs::read(&path).unwrap();
        let error = create_if_absent(&path, "").await.unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
        assert_eq!(std::fs::read(&path).unwrap(), before);
    }
}

#[tokio::test]
async fn a_follower_refuses_reads_from_before_a_change_even_if_it_started_later() {
    let (_folder, db) = database().await;
    let early = follower(&db, Duration::from_secs(60)).await;
    let old = db.book(Isbn::nth(1)).await.unwrap().stamp;
    let new = db.update_book(book(1, "New")).await.unwrap().unwrap().stamp;
    early.settle().await;

    for follower in [early, follower(&db, Duration::from_secs(60)).await] {
        let (floor, _) = follower.and_time(&Isbn::nth(1)).await;
        assert!(!old.reaches(floor) && new.reaches(floor));
        assert!(old.reaches(follower.floor(&Isbn::nth(2)).await));
    }
}

#[tokio::test]
async fn a_follower_that_missed_changes_refuses_every_older_read() {
    let (_folder, db) = database().await;
    let old = db.book(Isbn::nth(0)).await.unwrap().stamp;
    let reprice = sqlx::query("UPDATE books SET price_cents = 1 WHERE isbn <= ?")
        .bind(Isbn::nth(10_500).to_string());
    db.query(Demand::Other, async |db| reprice.execute(db).await).await.unwrap();

    let follower = follower(&db, Duration::from_secs(60)).await;
    let floor = follower.floor(&Isbn::nth(0)).await;
    assert!(!old.reaches(floor));
    assert!(db.book(Isbn::nth(0)).await.unwrap().stamp.reaches(floor));
}

#[tokio::test]
async fn a_follower_that_cannot_poll_trusts_no_old_read() {
    let (_folder, db) = database().await;
    let follower = follower(&db, Duration::from_millis(10)).await;
    db.inject(Fault::FailPolls);
    let old = db.book(Isbn::nth(0)).await.unwrap().stamp;
    follower.settle().await;

    let (floor, _) = follower.and_time(&Isbn::nth(0)).await;
    assert!(!old.reaches(floor));
    assert!(db.book(Isbn::nth(0)).await.unwrap().stamp.reaches(floor));
}
