//! Checks replies about books against the database.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use bookstore::{Book, Database, Isbn};
use kit::Stamped;

use super::{Reply, Request};
use crate::Fleet;

impl Request {
    /// `GET /books/{isbn}`.
    pub fn book(isbn: impl std::fmt::Display) -> Self {
        Self::get(format!("/books/{isbn}"))
    }

    /// `GET` of book `n` of the catalogue.
    pub fn nth_book(n: u32) -> Self {
        Self::book(Isbn::nth(n))
    }

    /// The well-formed ISBN in this request's path, if there is one.
    pub fn isbn(&self) -> Option<Isbn> {
        self.path.strip_prefix("/books/")?.parse().ok()
    }
}

impl Fleet {
    /// How many `replies` [match](Catalogue::matches) the database, and aren't marked stale.
    pub async fn correct_books(&self, replies: &[Reply]) -> Result<u64> {
        let catalogue = Catalogue::behind(replies, self.db()).await?;
        Ok(replies.iter().filter(|reply| !reply.stale && catalogue.matches(reply)).count() as u64)
    }
}

/// What the database holds now for the books that some replies were about.
pub struct Catalogue(HashMap<Isbn, Book>);

impl Catalogue {
    /// Reads the books that `replies` asked for.
    pub async fn behind(replies: &[Reply], db: &Database) -> Result<Self> {
        let isbns: HashSet<_> = replies.iter().filter_map(|reply| reply.request.isbn()).collect();
        let books = db.books(&Vec::from_iter(isbns)).await?.value;
        Ok(Self(books.into_iter().map(|book| (book.isbn, book)).collect()))
    }

    /// The book that `reply` asked for, if it exists.
    pub fn book(&self, reply: &Reply) -> Option<&Book> {
        self.0.get(&reply.request.isbn()?)
    }

    /// Whether a reply to `GET /books/{isbn}` is the book as it stands now, or a 404 if there is none.
    /// For a malformed ISBN, 400 is right too.
    pub fn matches(&self, reply: &Reply) -> bool {
        match (self.book(reply), reply.status) {
            (Some(book), 200) => {
                reply.json::<Stamped<Book>>().is_ok_and(|served| served.value == *book)
            }
            (None, 404) => true,
            (None, 400) => reply.request.isbn().is_none(),
            _ => false,
        }
    }
}
