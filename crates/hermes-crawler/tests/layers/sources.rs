//! Reads a crate's modules, and what each of them defines and imports. Test code is left out.

use std::collections::{BTreeMap, BTreeSet};

use syn::visit::{self, Visit};

/// A path from the crate root, such as `["hosts", "slots"]`.
pub type ModulePath = Vec<String>;

pub struct Crate {
    pub modules: BTreeMap<ModulePath, Module>,
}

#[derive(Default)]
pub struct Module {
    children: Vec<String>,
    /// Every path that the module names, as it is written.
    paths: Vec<ModulePath>,
    /// The path behind each name that a `use` brings in.
    uses: BTreeMap<String, ModulePath>,
    /// The paths of its `pub use` items.
    reexports: Vec<ModulePath>,
    pub types: BTreeSet<String>,
    pub inherent_impls: BTreeSet<String>,
}

impl Crate {
    /// `read` returns the text of a file, by its path within `src`.
    pub fn parse(read: impl Fn(&str) -> Option<String>) -> Self {
        let (mut modules, mut pending) = (BTreeMap::new(), vec![ModulePath::new()]);
        while let Some(path) = pending.pop() {
            let stem = path.join("/");
            let files = if path.is_empty() {
                ["lib.rs".into(), "main.rs".into()]
            } else {
                [format!("{stem}.rs"), format!("{stem}/mod.rs")]
            };
            let text =
                files.iter().find_map(|file: &String| read(file)).unwrap_or_else(|| panic!("{stem} has no file"));
            let mut module = Module::default();
            module.visit_file(&syn::parse_file(&text).unwrap_or_else(|error| panic!("{stem}: {error}")));
            pending.extend(module.children.iter().map(|child| [&path[..], std::slice::from_ref(child)].concat()));
            modules.insert(path, module);
        }
        Self { modules }
    }

    /// The items of this crate that a module imports, each as the module that defines it and the rest of its path.
    /// Re-exporting a child's item is not an import.
    pub fn imports(&self, from: &ModulePath) -> Vec<(ModulePath, ModulePath)> {
        let module = &self.modules[from];
        let reexported = module.reexports.iter().filter_map(|path| self.resolve(from, path));
        let from_elsewhere = reexported.filter(|(target, _)| !target.starts_with(from));
        module.paths.iter().filter_map(|path| self.resolve(from, path)).chain(from_elsewhere).collect()
    }

    fn resolve(&self, from: &ModulePath, path: &[String]) -> Option<(ModulePath, ModulePath)> {
        let (mut module, mut rest) = (from.clone(), path);
        let first = path.first()?;
        if !["crate", "self", "super"].contains(&first.as_str()) && !self.modules[from].children.contains(first) {
            return None;
        }
        while let [name, after @ ..] = rest {
            match name.as_str() {
                "crate" => module.clear(),
                "self" => {}
                "super" => drop(module.pop()),
                _ if self.modules[&module].children.contains(name) => module.push(name.clone()),
                _ => break,
            }
            rest = after;
        }
        let used = rest.first().and_then(|name| self.modules[&module].uses.get(name));
        let original = used.filter(|_| !module.is_empty()).and_then(|path| self.resolve(&module, path));
        Some(original.unwrap_or((module, rest.to_vec())))
    }
}

impl Module {
    fn add_use(&mut self, prefix: &[String], tree: &syn::UseTree, is_public: bool) {
        let with = |name: &syn::Ident| [prefix, &[name.to_string()]].concat();
        let (name, path) = match tree {
            syn::UseTree::Path(path) => return self.add_use(&with(&path.ident), &path.tree, is_public),
            syn::UseTree::Group(group) => {
                return group.items.iter().for_each(|tree| self.add_use(prefix, tree, is_public));
            }
            syn::UseTree::Name(name) => (name.ident.to_string(), with(&name.ident)),
            syn::UseTree::Rename(rename) => (rename.rename.to_string(), with(&rename.ident)),
            syn::UseTree::Glob(_) => ("*".to_owned(), prefix.to_vec()),
        };
        self.uses.insert(name, path.clone());
        if is_public { self.reexports.push(path) } else { self.paths.push(path) }
    }
}

fn is_for_tests(attributes: &[syn::Attribute]) -> bool {
    let mut lists = attributes.iter().filter_map(|attribute| attribute.meta.require_list().ok());
    lists.any(|list| list.path.is_ident("cfg") && list.tokens.to_string() == "test")
}

impl Visit<'_> for Module {
    fn visit_item(&mut self, item: &syn::Item) {
        match item {
            syn::Item::Mod(module) if is_for_tests(&module.attrs) => return,
            syn::Item::Mod(module) if module.content.is_none() => self.children.push(module.ident.to_string()),
            syn::Item::Use(item) if is_for_tests(&item.attrs) => return,
            syn::Item::Use(item) => self.add_use(&[], &item.tree, !matches!(item.vis, syn::Visibility::Inherited)),
            syn::Item::Struct(item) => drop(self.types.insert(item.ident.to_string())),
            syn::Item::Enum(item) => drop(self.types.insert(item.ident.to_string())),
            syn::Item::Impl(item) if item.trait_.is_none() => {
                if let syn::Type::Path(name) = &*item.self_ty {
                    self.inherent_impls.extend(name.path.segments.last().map(|segment| segment.ident.to_string()));
                }
            }
            _ => {}
        }
        visit::visit_item(self, item);
    }

    /// The path in `pub(super)` is not an import.
    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_path(&mut self, path: &syn::Path) {
        if path.segments.len() > 1 {
            self.paths.push(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        }
        visit::visit_path(self, path);
    }
}
