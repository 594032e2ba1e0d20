//! PostgreSQL behind a connection pooler.

use std::fs;
use std::os::unix::fs::{MetadataExt, chown};
use std::path::Path;

use futures_util::future::join_all;
use hermes_store::{ResultRow, Swept};
use hermes_test_support::{Postgres, free_port};
use tempfile::TempDir;
use tokio::net::TcpStream;
use tokio::process::{Child, Command};

use crate::fixture::{Fixture, document, eventually, result, session};

const NOBODY: u32 = 65534;

/// PgBouncer in transaction mode. It resets a server connection after each transaction, and stops when dropped.
struct PgBouncer {
    port: u16,
    _process: Child,
    _folder: TempDir,
}

impl PgBouncer {
    async fn start(server: &Postgres) -> PgBouncer {
        let (folder, port) = (tempfile::tempdir().unwrap(), free_port());
        let settings = format!(
            "[databases]\nshared = host=127.0.0.1 port={}\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\n\
             unix_socket_dir =\nauth_type = scram-sha-256\nauth_file = users.txt\npool_mode = transaction\n\
             default_pool_size = 3\nserver_reset_query_always = 1\n",
            server.port()
        );
        fs::write(folder.path().join("pgbouncer.ini"), settings).unwrap();
        fs::write(folder.path().join("users.txt"), format!("{:?} {:?}\n", Postgres::ROLE, Postgres::PASSWORD)).unwrap();
        // Debian installs it outside an ordinary user's `PATH`.
        let installed = Path::new("/usr/sbin/pgbouncer");
        let mut command = Command::new(if installed.exists() { installed } else { Path::new("pgbouncer") });
        // PgBouncer refuses to run as root.
        if folder.path().metadata().unwrap().uid() == 0 {
            chown(folder.path(), Some(NOBODY), Some(NOBODY)).unwrap();
            command.uid(NOBODY).gid(NOBODY);
        }
        command.args(["-q", "pgbouncer.ini"]).current_dir(folder.path()).kill_on_drop(true);
        let process = command.spawn().expect("the tests need pgbouncer");
        eventually("PgBouncer listens", async || TcpStream::connect(("127.0.0.1", port)).await.is_ok()).await;
        PgBouncer { port, _process: process, _folder: folder }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn everything_works_behind_pgbouncer_in_transaction_mode() {
    let mut fixture = Fixture::postgres();
    let pooler = PgBouncer::start(fixture.server()).await;
    fixture.config.database_url = Some(Postgres::url_at(pooler.port).into());
    let stores = [fixture.open(), fixture.open()];
    join_all((0..12).map(async |n| {
        let (store, id) = (&stores[n % 2], format!("cr_{n}"));
        let lease = store.lease("host", 3).await.unwrap();
        store.put_session(&session(&id)).await.unwrap();
        store.put_result(&ResultRow { session_id: Some(id.clone()), ..result(&id) }, document("page")).await.unwrap();
        assert_eq!(store.result(&id, "local").await.unwrap().unwrap().job_id, id);
        lease.release().await;
    }))
    .await;
    assert_eq!((stores[0].ready().await, stores[1].sweep().await), (Ok(()), Ok(Swept::default())));
    assert_eq!(fixture.count("crawl_results").await, 12);
}
