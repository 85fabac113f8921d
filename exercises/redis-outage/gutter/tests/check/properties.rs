//! Two instances and two real servers, with a link between each pair that can be cut by itself.

use std::collections::HashMap;
use std::sync::Arc;

use checks::{Result, Verdict, soon};
use gutter::Server::{Gutter, Main};
use gutter::{Database, Instance, Row, Server, TTL};
use harness::patience::{PATIENCE, eventually};
use harness::servers::{Proxy, RedisServer};
use kit::Link;
use parking_lot::Mutex;
use redis::{Client, cmd};
use tokio::sync::oneshot;

use super::{properties, yours};

properties! {
    takes_over: 2,
    a_write_spares_other_keys: 2,
    old_values_stay_gone: 2,
    one_link_is_cut: 2,
    a_slow_read_loses_to_a_write: 2,
}

const KEYS: [&str; 8] = ["a", "b", "c", "d", "e", "f", "g", "h"];
const WRITER: usize = 0;
const READER: usize = 1;
const BOTH: [usize; 2] = [WRITER, READER];

pub async fn takes_over() -> Result<Verdict> {
    let lab = Lab::start().await?;
    let mut verdict = Verdict::new("8 keys, each read 4 times in each phase")
        .at_most("queries while all is well", lab.read_all().await?, KEYS.len())
        .at_most("keys in the gutter by then", lab.ttls(Gutter).await?.len(), 0)
        .because("The gutter is small. Reads leave it alone while the main Redis answers.");
    lab.cut(&BOTH, Main).await?;
    verdict = verdict
        .at_most("queries without the main Redis", lab.read_all().await?, KEYS.len())
        .because("The database is taking the load that the gutter is there for.");
    lab.cut(&BOTH, Gutter).await?;
    lab.write("a").await?;
    lab.read_all().await?;

    let ttls = [lab.ttls(Main).await?, lab.ttls(Gutter).await?].concat();
    let lasting = ttls.iter().filter(|&&ttl| ttl == -1 || ttl > TTL.as_secs() as i64).count();
    Ok(lab
        .fresh(verdict, "With both servers away, the database has the answer.")
        .at_most("keys that outlive the TTL", lasting, 0)
        .because("Nothing else ever empties these servers."))
}

pub async fn a_write_spares_other_keys() -> Result<Verdict> {
    let lab = Lab::start().await?;
    let mut verdict = Verdict::new("8 keys are cached, and one is written");
    for (away, row) in [
        (None, "queries while all is well"),
        (Some(Gutter), "queries without the gutter"),
        (Some(Main), "queries without the main Redis"),
    ] {
        lab.heal().await?;
        if let Some(server) = away {
            lab.cut(&BOTH, server).await?;
        }
        lab.read_all().await?;
        lab.write("a").await?;
        verdict = verdict
            .at_most(row, lab.read_all().await?, 1)
            .because("The server in use could be reached, and yet the other keys weren't in it.");
    }
    Ok(lab.fresh(verdict, "A write must replace or remove the copy that readers are using."))
}

pub async fn old_values_stay_gone() -> Result<Verdict> {
    let lab = Lab::start().await?;
    lab.read_all().await?;
    lab.cut(&BOTH, Main).await?;
    lab.read_all().await?;
    lab.write("a").await?;
    lab.heal().await?;
    // Only the main Redis can be what spares the database now.
    lab.cut(&BOTH, Gutter).await?;
    lab.read_all().await?;
    let queries = lab.read_all().await?;
    let verdict = Verdict::new("an outage with a write, a recovery with a write, another outage");
    let verdict = lab
        .fresh(verdict, "The main Redis came back with a value that changed while it was away.")
        .at_most("queries once the main Redis is refilled", queries, 0)
        .because("The main Redis is back, and isn't being used.");

    lab.heal().await?;
    lab.write("b").await?;
    lab.cut(&BOTH, Main).await?;
    lab.read_all().await?;
    Ok(verdict
        .at_most("old values in the second outage", lab.take_old_values(), 0)
        .because("The gutter still had a value from the first outage, which has changed since."))
}

pub async fn one_link_is_cut() -> Result<Verdict> {
    let lab = Lab::start().await?;
    let mut verdict = Verdict::new("two instances disagree about which server is up");
    for (reader_lost, writer_lost, row) in [
        (&[][..], &[Main][..], "old values: the writer lost the main Redis"),
        (&[Main], &[], "old values: the reader lost the main Redis"),
        (&[Main], &[Gutter], "old values: each reaches one server"),
        (&[], &[Main, Gutter], "old values: the writer reaches neither"),
    ] {
        lab.heal().await?;
        for (instance, lost) in [(READER, reader_lost), (WRITER, writer_lost)] {
            for &server in lost {
                lab.cut(&[instance], server).await?;
            }
        }
        lab.read_all().await?;
        lab.write("a").await?;
        lab.read_all().await?;
        verdict = verdict
            .at_most(row, lab.take_old_values(), 0)
            .because("Others may read either server, even one that the writer can't reach.");
    }
    Ok(verdict)
}

pub async fn a_slow_read_loses_to_a_write() -> Result<Verdict> {
    let lab = Lab::start().await?;
    let mut verdict = Verdict::new("a read misses and queries, a write ends, the query returns");
    for (key, without_main, row) in [
        ("a", &[][..], "old values in the main Redis"),
        ("b", &BOTH, "old values in the gutter"),
        ("c", &[WRITER], "old values if the writer was cut off"),
    ] {
        lab.heal().await?;
        lab.cut(without_main, Main).await?;
        let (has_read, release) = lab.table.hold_next_query();
        let write = async {
            let _ = soon("a read of an uncached key to query", has_read).await?;
            lab.write(key).await?;
            drop(release);
            Ok(())
        };
        // This read began before the write, so either value is right for it.
        let slow_read = soon("`read` to return", yours::read(&lab.instances[READER], key));
        tokio::try_join!(write, slow_read)?;
        lab.read(READER, key).await?;
        lab.read(WRITER, key).await?;
        verdict = verdict
            .at_most(row, lab.take_old_values(), 0)
            .because("The slow read stored its row after the write, where later reads found it.");
    }
    Ok(verdict)
}

struct Lab {
    instances: Vec<Instance<Table>>,
    /// By instance, then by server.
    proxies: Vec<[Proxy; 2]>,
    servers: Vec<RedisServer>,
    table: Table,
    old_values: Mutex<usize>,
}

impl Lab {
    async fn start() -> Result<Self> {
        let (servers, table) = (RedisServer::start_many(2).await?, Table::default());
        let (mut instances, mut proxies) = (Vec::new(), Vec::new());
        for _ in BOTH {
            let (to_main, main) = link_to(&servers[Main as usize]).await?;
            let (to_gutter, gutter) = link_to(&servers[Gutter as usize]).await?;
            proxies.push([to_main, to_gutter]);
            instances.push(Instance { main, gutter, database: table.clone() });
        }
        Ok(Self { instances, proxies, servers, table, old_values: Mutex::default() })
    }

    async fn cut(&self, instances: &[usize], server: Server) -> Result<()> {
        for &instance in instances {
            self.proxies[instance][server as usize].cut().await?;
        }
        Ok(())
    }

    /// Heals every link, and returns once all have reconnected.
    async fn heal(&self) -> Result<()> {
        for proxy in self.proxies.iter().flatten() {
            proxy.heal().await?;
        }
        for link in self.instances.iter().flat_map(|it| [&it.main, &it.gutter]) {
            let answers = || async { Ok(link.query::<()>(&cmd("PING")).await.ok()) };
            eventually("a link to reconnect", answers).await?;
        }
        Ok(())
    }

    async fn write(&self, key: &str) -> Result<()> {
        let value = format!("{key}: changed {} times", self.table.row(key).version);
        soon("`write` to return", yours::write(&self.instances[WRITER], key, &value)).await?;
        *self.old_values.lock() += usize::from(self.table.row(key).value != value);
        Ok(())
    }

    async fn read(&self, instance: usize, key: &str) -> Result<()> {
        let value = soon("`read` to return", yours::read(&self.instances[instance], key)).await?;
        *self.old_values.lock() += usize::from(value != self.table.row(key).value);
        Ok(())
    }

    /// Reads every key twice on each instance, and returns the number of queries that it took.
    async fn read_all(&self) -> Result<usize> {
        let before = self.table.0.lock().queries;
        for instance in [READER, WRITER, READER, WRITER] {
            for key in KEYS {
                self.read(instance, key).await?;
            }
        }
        Ok(self.table.0.lock().queries - before)
    }

    fn take_old_values(&self) -> usize {
        std::mem::take(&mut self.old_values.lock())
    }

    fn fresh(&self, verdict: Verdict, diagnosis: &str) -> Verdict {
        verdict.at_most("old values", self.take_old_values(), 0).because(diagnosis)
    }

    /// The seconds left to each key, as Redis's `TTL` gives them.
    async fn ttls(&self, server: Server) -> Result<Vec<i64>> {
        let (server, mut ttls) = (&self.servers[server as usize], Vec::new());
        for key in server.query::<Vec<Vec<u8>>>(cmd("KEYS").arg("*")).await? {
            ttls.push(server.query(cmd("TTL").arg(key)).await?);
        }
        Ok(ttls)
    }
}

async fn link_to(server: &RedisServer) -> Result<(Proxy, Link)> {
    let proxy = Proxy::start(server.address()).await?;
    let link = Link::connect(Client::open(proxy.url())?, PATIENCE).await;
    Ok((proxy, link))
}

/// The database, which counts its queries and can hold one.
#[derive(Clone, Default)]
struct Table(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    rows: HashMap<String, Row>,
    epochs: [u64; 2],
    queries: usize,
    hold: Option<(oneshot::Sender<()>, oneshot::Receiver<()>)>,
}

impl Table {
    /// Versions start at 9, so that a write shows up any that are compared as text.
    fn row(&self, key: &str) -> Row {
        let written = self.0.lock().rows.get(key).cloned();
        written.unwrap_or(Row { value: format!("{key}: as it began"), version: 9 })
    }

    /// The receiver ends when the next query has its row, which it returns once the sender drops.
    fn hold_next_query(&self) -> (oneshot::Receiver<()>, oneshot::Sender<()>) {
        let ((reading, has_read), (release, released)) = (oneshot::channel(), oneshot::channel());
        self.0.lock().hold = Some((reading, released));
        (has_read, release)
    }
}

impl Database for Table {
    async fn read(&self, key: &str) -> Row {
        let row = self.row(key);
        self.0.lock().queries += 1;
        let hold = self.0.lock().hold.take();
        if let Some((reading, released)) = hold {
            drop(reading);
            let _ = released.await;
        }
        row
    }

    async fn write(&self, key: &str, value: &str) -> Row {
        let row = Row { value: value.to_owned(), version: self.row(key).version + 1 };
        self.0.lock().rows.insert(key.to_owned(), row.clone());
        row
    }

    async fn epoch(&self, server: Server) -> u64 {
        self.0.lock().epochs[server as usize]
    }

    async fn next_epoch(&self, server: Server) {
        self.0.lock().epochs[server as usize] += 1;
    }
}
