//! The course as students get it: `handout` writes it out, and `grade` and `verify` work in it.

mod clean_tree;

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use toml_edit::DocumentMut;
use walkdir::WalkDir;

pub use clean_tree::CleanTree;

use crate::course::{self, Course};
use crate::process::{cargo, succeed};
use crate::text::say;

const MANIFEST: &str = "Cargo.toml";
const LOCK_FILE: &str = "Cargo.lock";
/// Never copied, wherever they are: history, builds, and someone's written answers.
const LEFT_OUT: [&str; 4] = [".git", "target", "__pycache__", "written.md"];

pub async fn run(course: &Course, dir: &Path) -> Result<()> {
    let shown = dir.display();
    let is_empty = fs::read_dir(dir).is_ok_and(|mut entries| entries.next().is_none());
    ensure!(is_empty || !dir.exists(), "{shown} exists and is not an empty folder");
    course.tasks.iter().try_for_each(|task| course.ensure_untouched(task))?;
    let mut handout = Handout::of(course)?;

    fs::create_dir_all(dir).with_context(|| format!("cannot create {shown}"))?;
    let place = dir.canonicalize()?;
    if let Some(part) = course.handout.iter().find(|part| place.starts_with(course.root.join(part)))
    {
        let _ = fs::remove_dir(dir);
        anyhow::bail!("{shown} is inside {}, which is itself handed out", part.display());
    }
    handout.write_to(dir)?;
    handout.prune_lock_file(dir).await?;
    say(format!("Wrote {} files to {shown}. Students begin with README.md.", handout.files.len()))
}

/// The files of a handout, by their path in it.
struct Handout {
    files: BTreeMap<PathBuf, File>,
}

struct File {
    contents: Vec<u8>,
    permissions: Permissions,
}

impl Handout {
    /// Copies only what the workspace lists, so that a stray folder of marks or tests stays here.
    fn of(course: &Course) -> Result<Self> {
        let mut files = BTreeMap::new();
        let parts = course.handout.iter().map(|part| course.root.join(part));
        for part in parts.filter(|part| part.exists()) {
            let entries = WalkDir::new(part).follow_links(true).into_iter();
            for entry in entries.filter_entry(|e| !LEFT_OUT.iter().any(|n| e.file_name() == *n)) {
                let entry = entry?;
                if entry.file_type().is_file() {
                    let path = entry.path().strip_prefix(&course.root)?;
                    let permissions = entry.metadata()?.permissions();
                    files.insert(path.into(), File { contents: course.read(path)?, permissions });
                }
            }
        }
        let mut handout = Self { files };
        handout.edit_manifest(|manifest| {
            if let Some(members) = manifest["workspace"]["members"].as_array_mut() {
                members.retain(|member| !member.as_str().is_some_and(is_in_solutions));
            }
        })?;
        Ok(handout)
    }

    fn contents(&mut self, path: &Path) -> Result<&mut Vec<u8>> {
        let file = self.files.get_mut(path);
        Ok(&mut file.with_context(|| format!("{} is not handed out", path.display()))?.contents)
    }

    fn edit_manifest(&mut self, edit: impl FnOnce(&mut DocumentMut)) -> Result<()> {
        let contents = self.contents(Path::new(MANIFEST))?;
        let mut manifest: DocumentMut = str::from_utf8(contents)?.parse()?;
        edit(&mut manifest);
        *contents = manifest.to_string().into_bytes();
        Ok(())
    }

    /// Leaves alone the files that are already right, since cargo rebuilds whatever is touched.
    fn write_to(&self, dir: &Path) -> Result<()> {
        for (path, file) in &self.files {
            let path = dir.join(path);
            if !fs::read(&path).is_ok_and(|present| present == file.contents) {
                course::write(&path, &file.contents)?;
                fs::set_permissions(&path, writable(&file.permissions))?;
            }
        }
        Ok(())
    }

    /// Drops the packages that are gone, and keeps every other version, so that `--locked` works.
    async fn prune_lock_file(&mut self, dir: &Path) -> Result<()> {
        let update = ["update", "--workspace", "--quiet"];
        if succeed(cargo(dir).args(update).arg("--offline")).await.is_err() {
            succeed(cargo(dir).args(update)).await?;
        }
        *self.contents(Path::new(LOCK_FILE))? = fs::read(dir.join(LOCK_FILE))?;
        Ok(())
    }
}

fn is_in_solutions(member: &str) -> bool {
    Path::new(member).starts_with("solutions")
}

/// Scripts stay executable, and a read-only course still gives a copy that can be edited.
fn writable(permissions: &Permissions) -> Permissions {
    use std::os::unix::fs::PermissionsExt;
    Permissions::from_mode(permissions.mode() | 0o200)
}
