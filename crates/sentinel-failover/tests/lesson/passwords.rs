//! A password reaches the servers, and never a log.

use std::process::Stdio;

use harness::process::{Process, Sandbox};
use harness::servers::Topology;
use redis::cmd;
use sentinel_failover::PRIMARY_PASSWORD;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Command;

use crate::*;

/// Runs `serve` until it logs `awaited`, checking each line, and returns it still running.
async fn serve(
    topology: &Topology,
    login: &str,
    password: Option<&str>,
    awaited: &str,
) -> Result<(Process, Sandbox)> {
    let sentinels: Vec<_> =
        topology.sentinels().iter().map(|it| format!("{login}{}", it.address())).collect();
    let mut command = Command::new(PROGRAM);
    command.args([
        "serve",
        "--variant",
        "solution",
        "--port",
        "0",
        "--sentinels",
        &sentinels.join(","),
    ]);
    command
        .env_remove(PRIMARY_PASSWORD)
        .envs(password.map(|password| (PRIMARY_PASSWORD, password)));
    let sandbox = Sandbox::new()?;
    let mut process = sandbox.spawn(command.stdout(Stdio::null()).stderr(Stdio::piped()))?;

    let mut lines = BufReader::new(process.take_stderr().context("no stderr")?).lines();
    harness::patience::patiently(awaited, async {
        loop {
            let line = lines.next_line().await?.context("serve ended")?;
            assert!(!line.contains("s3cr"), "{line}");
            if line.contains(awaited) {
                return Ok(());
            }
        }
    })
    .await?;
    Ok((process, sandbox))
}

#[tokio::test]
async fn the_primary_gets_the_sentinels_password_or_its_own() -> Result<()> {
    let topology = Topology::start().await?;
    let add_user =
        cmd("ACL").arg(&["SETUSER", "exam", "on", ">s3cr@t", "~*", "&*", "+@all"]).clone();
    for server in topology.nodes().iter().chain(topology.sentinels()) {
        server.query::<()>(&add_user).await?;
    }
    let login = "redis://exam:s3cr%40t@";

    let primary = topology.primary().await?;
    let _running = serve(&topology, login, None, "the primary is").await?;
    assert!(primary.query::<String>(cmd("CLIENT").arg("LIST")).await?.contains("user=exam"));
    serve(&topology, login, Some(""), "the primary is").await?;
    serve(&topology, "", Some("s3cr3t-but-wrong"), "can't use").await?;

    // Connections that are already open stay logged in, the sentinels' and this one too.
    let link = primary.link(harness::patience::PATIENCE).await?;
    let require = |password| cmd("CONFIG").arg(&["SET", "requirepass", password]).clone();
    link.query::<()>(&require("s3cr3t")).await?;
    let served = serve(&topology, "", Some("s3cr3t"), "the primary is").await;
    link.query::<()>(&require("")).await?;
    served.map(drop)
}
