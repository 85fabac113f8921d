//! Faults that involve more than one server.

use anyhow::{Context, Result};
use futures_util::future::try_join_all;
use redis::cmd;

use super::readiness::until_ok;
use super::{Topology, ask, running};
use crate::servers::RedisServer;
use crate::servers::server::State;

impl Topology {
    /// Starts a planned failover with `SENTINEL FAILOVER`, and returns the outgoing primary, which
    /// goes on acknowledging writes until Sentinel demotes it about 10 s later.
    pub async fn fail_over(&self) -> Result<RedisServer> {
        let old = self.primary().await?;
        let sentinel = running(&self.sentinels).next().context("no sentinel is running")?;
        let order = ask("FAILOVER");
        until_ok("a sentinel to accept the failover", || sentinel.query(&order)).await?;
        Ok(old)
    }

    /// Kills the primary and returns it. Replication that was cut is then restored, too late for
    /// the writes that it missed but in time for a replica to be promoted.
    pub async fn crash_primary(&self) -> Result<RedisServer> {
        let old = self.primary().await?;
        old.kill().await?;
        self.restore_replication().await?;
        Ok(old)
    }

    /// Lets the replicas catch up, then freezes them and closes their links. Every write sent after
    /// this returns is certainly lost by [`crash_primary`](Self::crash_primary).
    ///
    /// Freezing alone would lose nothing: the writes would wait in the replicas' sockets.
    pub async fn cut_replication(&self) -> Result<()> {
        self.wait_until_replicated().await?;
        try_join_all(running(&self.replicas().await?).map(RedisServer::freeze)).await?;
        disconnect_replicas(&self.primary().await?).await
    }

    /// Like [`cut_replication`](Self::cut_replication), but the replicas go on answering reads with
    /// what they have. Sentinel promotes no replica that has been like this for over 10 s.
    pub async fn stall_replication(&self) -> Result<()> {
        self.wait_until_replicated().await?;
        let primary = self.primary().await?;
        set_permissions(&primary, &["-psync", "-sync"]).await?;
        disconnect_replicas(&primary).await
    }

    /// Ends a cut or a stall: thaws every frozen node, and lets replicas connect again.
    pub async fn restore_replication(&self) -> Result<()> {
        let frozen = self.nodes.iter().filter(|node| node.state() == State::Frozen);
        try_join_all(frozen.map(RedisServer::thaw)).await?;
        // Not SYNC, which a replica tries right after a refused PSYNC: it would then have no offset.
        let allow = |node| set_permissions(node, &["+psync"]);
        try_join_all(running(&self.nodes).map(allow)).await.map(drop)
    }

    /// Ends every fault, and [waits until ready](Self::wait_until_ready) with all six servers.
    pub async fn recover(&self) -> Result<()> {
        for node in self.nodes.iter().filter(|node| node.state() == State::Killed) {
            node.restart().await?;
        }
        self.restore_replication().await?;
        // Not thawed: a sentinel that notices a gap in time does nothing for 30 s (TILT mode).
        for sentinel in self.sentinels.iter().filter(|sentinel| !sentinel.is_running()) {
            sentinel.restart().await?;
        }
        self.wait_until_ready().await
    }
}

async fn disconnect_replicas(primary: &RedisServer) -> Result<()> {
    until_ok("the primary to lose its replicas", || async {
        primary.query::<()>(cmd("CLIENT").arg(&["KILL", "TYPE", "replica"])).await?;
        let left = primary.info().await?.number("connected_slaves")?;
        anyhow::ensure!(left == 0, "{left} are still connected");
        Ok(())
    })
    .await
}

async fn set_permissions(node: &RedisServer, rules: &[&str]) -> Result<()> {
    node.query(cmd("ACL").arg("SETUSER").arg("default").arg(rules)).await
}
