//! The rules on imports.

use std::collections::{BTreeMap, BTreeSet};

use crate::sources::{Crate, ModulePath};

/// Describes each broken rule. With `confines_impls`, a type's methods must be in the module that defines it.
pub fn violations(sources: &Crate, layers: &[&str], confines_impls: bool) -> Vec<String> {
    let layer_of = |name: &str| layers.iter().position(|layer| layer.split(' ').any(|module| module == name));
    let mut found = BTreeSet::new();
    let mut edges = BTreeMap::<ModulePath, BTreeSet<ModulePath>>::new();
    for (path, module) in sources.modules.iter().filter(|(path, _)| !path.is_empty()) {
        let name = path.join("::");
        let Some(layer) = layer_of(&path[0]) else {
            found.insert(format!("{} is in no layer", path[0]));
            continue;
        };
        for (target, item) in sources.imports(path) {
            match target.first() {
                None => found.extend(item.first().map(|item| format!("{name} imports {item} through the crate root"))),
                Some(top) if *top == path[0] => {
                    let (from, to) = within_common_folder(path, &target);
                    edges.entry(from).or_default().insert(to);
                }
                Some(top) if layer_of(top).is_some_and(|other| other <= layer) => {
                    found.insert(format!("{name} imports {top}, which is not in a lower layer"));
                }
                Some(_) => {}
            }
        }
        let is_defined =
            |kind: &&String| (1..=path.len()).any(|depth| sources.modules[&path[..depth]].types.contains(*kind));
        for kind in module.inherent_impls.iter().filter(|kind| confines_impls && !is_defined(kind)) {
            found.insert(format!("{name} has an impl of {kind}, which it does not define"));
        }
    }
    found.extend(cycles(&edges));
    found.into_iter().collect()
}

/// Shortens two modules to the files or subfolders that hold them in their innermost common folder.
fn within_common_folder(from: &[String], to: &[String]) -> (ModulePath, ModulePath) {
    let depth = from.iter().zip(to).take_while(|(one, other)| one == other).count() + 1;
    (from.iter().take(depth).cloned().collect(), to.iter().take(depth).cloned().collect())
}

fn cycles(edges: &BTreeMap<ModulePath, BTreeSet<ModulePath>>) -> BTreeSet<String> {
    let reachable: BTreeMap<_, _> = edges.keys().map(|start| (start, reachable_from(start, edges))).collect();
    let cycle_of = |(start, reached): (&&ModulePath, &BTreeSet<&ModulePath>)| {
        let leads_back = |other: &&&ModulePath| reachable.get(**other).is_some_and(|theirs| theirs.contains(*start));
        let members: Vec<String> = reached.iter().filter(leads_back).map(|path| path.join("::")).collect();
        (members.len() > 1).then(|| format!("import cycle among {}", members.join(", ")))
    };
    reachable.iter().filter_map(cycle_of).collect()
}

fn reachable_from<'a>(
    start: &ModulePath,
    edges: &'a BTreeMap<ModulePath, BTreeSet<ModulePath>>,
) -> BTreeSet<&'a ModulePath> {
    let (mut reached, mut pending) = (BTreeSet::new(), Vec::from_iter(&edges[start]));
    while let Some(next) = pending.pop() {
        if reached.insert(next) {
            pending.extend(edges.get(next).into_iter().flatten());
        }
    }
    reached
}
