//! Carries one client's changes over to settings that an editor or another client may have changed as well.

use toml::Table;

use super::{Settings, store::Stored};

/// Should the two sets of changes not fit together, such as a Near radius beyond another's Far, `after` wins.
pub(super) fn with_changes(stored: &Settings, before: &Settings, after: &Settings) -> Settings {
    let merged = || {
        let [stored, before, after] = [stored, before, after].map(|settings| Table::try_from(settings).ok());
        let mut stored = stored?;
        carry(&mut stored, &before?, &after?);
        stored.try_into::<Settings>().ok().filter(|merged| merged.check().is_ok())
    };
    merged().unwrap_or_else(|| after.clone())
}

fn carry(stored: &mut Table, before: &Table, after: &Table) {
    stored.retain(|key, _| after.contains_key(key) || !before.contains_key(key));
    for (key, value) in after.iter().filter(|(key, value)| before.get(*key) != Some(value)) {
        let stored_table = stored.get_mut(key).and_then(toml::Value::as_table_mut);
        match (stored_table, before.get(key).and_then(toml::Value::as_table), value.as_table()) {
            (Some(stored), Some(before), Some(after)) => carry(stored, before, after),
            _ => drop(stored.insert(key.clone(), value.clone())),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_was_edited_meanwhile_is_kept() {
        let mut before = Settings::default();
        before.world.game_folder = Some("old".into());
        let (mut edited, mut after) = (before.clone(), before.clone());
        edited.graphics.fullscreen = true;
        (after.graphics.window, after.world.game_folder) = ([900, 500], None);
        let mut both = after.clone();
        both.graphics.fullscreen = true;
        assert_eq!(edited.with_changes(&before, &after), both);
    }
}
