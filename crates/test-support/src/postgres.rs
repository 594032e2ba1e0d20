//! A temporary PostgreSQL server, set up as the manual describes: the role owns one schema and nothing else.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Output};

use tempfile::TempDir;

const NOBODY: u32 = 65534;

/// A running server with the database `shared`. It stops when dropped.
pub struct Postgres {
    programs: PathBuf,
    folder: TempDir,
    port: u16,
}

impl Postgres {
    /// The password in [`Self::url`], for tests that look for it in messages.
    pub const PASSWORD: &str = "tide-table-word";
    /// The role in [`Self::url`].
    pub const ROLE: &str = "crawler_svc";

    /// Starts a server in which the role owns the empty schema `hermes_crawler`.
    pub fn start() -> Postgres {
        let postgres = Postgres::without_schema();
        postgres.sql(&format!("CREATE SCHEMA hermes_crawler AUTHORIZATION {}", Self::ROLE));
        postgres
    }

    /// Starts a server that has the role and the database only.
    pub fn without_schema() -> Postgres {
        let folder = tempfile::tempdir().unwrap();
        // PostgreSQL will not run as root.
        if folder.path().metadata().unwrap().uid() == 0 {
            chown(folder.path(), Some(NOBODY), Some(NOBODY)).unwrap();
        }
        let mut postgres = Postgres { programs: programs(), folder, port: 0 };
        let authentication = ["--auth-local=trust", "--auth-host=scram-sha-256"];
        succeed(
            postgres.program("initdb").args(["-Ddata", "-Uadmin", "-EUTF8", "--locale=C", "-N"]).args(authentication),
        );
        // Another test may take the port after we find it free and before the server binds it.
        let started = (0..5).any(|_| {
            postgres.port = crate::free_port();
            postgres.launch().status.success()
        });
        assert!(started, "PostgreSQL did not start: {}", postgres.log());
        postgres.psql("postgres", "CREATE DATABASE shared");
        postgres.sql(&format!("CREATE ROLE {} LOGIN PASSWORD '{}'", Self::ROLE, Self::PASSWORD));
        postgres
    }

    /// The value for `DATABASE_URL`.
    pub fn url(&self) -> String {
        Self::url_at(self.port)
    }

    /// The value for `DATABASE_URL` through a relay on `port`.
    pub fn url_at(port: u16) -> String {
        format!("postgresql://{}:{}@127.0.0.1:{port}/shared", Self::ROLE, Self::PASSWORD)
    }

    /// The port on 127.0.0.1.
    pub fn port(&self) -> u16 {
        self.port
    }

    /// Runs SQL as the administrator, and returns its rows, one per line with `|` between the columns.
    pub fn sql(&self, statements: &str) -> String {
        self.psql("shared", statements)
    }

    /// Returns the schema `hermes_crawler` and its rows as SQL that [`Self::sql`] can restore.
    pub fn dump(&self) -> String {
        let mut dump = self.program("pg_dump");
        dump.arg("-h").arg(self.folder.path()).args(["-p", &self.port.to_string(), "-Uadmin", "-d", "shared"]);
        let text = succeed(dump.args(["--schema=hermes_crawler", "--inserts"]));
        let is_sql = |line: &&str| !line.is_empty() && !line.starts_with("--") && !line.starts_with('\\');
        text.lines().filter(is_sql).flat_map(|line| [line, "\n"]).collect()
    }

    /// Shuts the server down, ending every session.
    pub fn stop(&self) {
        succeed(self.program("pg_ctl").args(["-Ddata", "-mfast", "-w", "stop"]));
    }

    /// Ends the server without a checkpoint, so that it must recover when it starts.
    pub fn crash(&self) {
        succeed(self.program("pg_ctl").args(["-Ddata", "-mimmediate", "-w", "stop"]));
    }

    /// Starts the stopped server again, on the same port.
    pub fn resume(&self) {
        assert!(self.launch().status.success(), "PostgreSQL did not start: {}", self.log());
    }

    /// Restarts the server so that it accepts only TLS, with a certificate for 127.0.0.1, and returns the file of the
    /// authority that signed it.
    pub fn require_tls(&self) -> PathBuf {
        let key = "-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2";
        for arguments in [
            format!("req -x509 {key} -subj /CN=authority -keyout authority.key -out authority.crt"),
            format!(
                "req -x509 {key} -subj /CN=database -CA authority.crt -CAkey authority.key -keyout data/server.key \
                 -out data/server.crt -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
            ),
        ] {
            succeed(self.command("openssl".into()).args(arguments.split(' ')));
        }
        let data = self.folder.path().join("data");
        fs::set_permissions(data.join("server.key"), fs::Permissions::from_mode(0o600)).unwrap();
        fs::write(data.join("pg_hba.conf"), "local all all trust\nhostssl all all 127.0.0.1/32 scram-sha-256\n")
            .unwrap();
        self.sql("ALTER SYSTEM SET ssl = on");
        self.stop();
        self.resume();
        self.folder.path().join("authority.crt")
    }

    fn launch(&self) -> Output {
        let options = format!(
            "-p {} -k {} -h 127.0.0.1 -c fsync=off -c shared_buffers=16MB",
            self.port,
            self.folder.path().display()
        );
        self.program("pg_ctl").args(["-Ddata", "-llog", "-w", "-o", &options, "start"]).output().unwrap()
    }

    fn psql(&self, database: &str, statements: &str) -> String {
        let mut psql = self.program("psql");
        psql.arg("-h").arg(self.folder.path()).args(["-p", &self.port.to_string(), "-Uadmin", "-d", database]);
        succeed(psql.args(["-XAtqc", statements]))
    }

    fn log(&self) -> String {
        fs::read_to_string(self.folder.path().join("log")).unwrap_or_default()
    }

    fn program(&self, name: &str) -> Command {
        self.command(self.programs.join(name))
    }

    fn command(&self, program: PathBuf) -> Command {
        let owner = self.folder.path().metadata().unwrap();
        let mut command = Command::new(program);
        command.current_dir(self.folder.path()).uid(owner.uid()).gid(owner.gid());
        command
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        let _ = self.program("pg_ctl").args(["-Ddata", "-mimmediate", "-w", "stop"]).output();
    }
}

/// Debian keeps the server's programs off the `PATH`.
fn programs() -> PathBuf {
    let versions = fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
    let path = std::env::var_os("PATH").unwrap_or_default();
    let mut folders = versions.map(|version| version.path().join("bin")).chain(std::env::split_paths(&path));
    folders.find(|folder| folder.join("initdb").is_file()).expect("the tests need the PostgreSQL server (initdb)")
}

fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).trim().to_owned()
}
