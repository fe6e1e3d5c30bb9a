//! The character's numbers, from which its vitals' maxima and its speeds follow. A server sends only the parts.

use std::collections::BTreeMap;

use landfall_protocol::{
    Attributes, Enchantment, EnchantmentKind, LayeredSpell, PlayerDescription, ServerMessage, Skill,
};

use crate::{Abilities, Vital, Vitals};

const ENCHANTMENTS_MAX: usize = 1024;

// Attributes.
const STRENGTH: u32 = 1;
const ENDURANCE: u32 = 2;
const QUICKNESS: u32 = 3;
const COORDINATION: u32 = 4;
const SELF: u32 = 6;
// Skills.
const JUMP: u32 = 22;
const RUN: u32 = 24;
// Other whole numbers.
const CARRIED: u32 = 5;
const CARRYING_AUGMENTATIONS: u32 = 230;
const HAS_SKILL_BONUS: u32 = 326;

/// At twice what can be carried, a character is as slow as it gets. So it is with no stamina.
const FULLY_SLOWED: f32 = 2.0;

#[derive(Default)]
pub(super) struct CharacterSheet {
    attributes: Attributes,
    /// Only those that matter here, in both maps.
    skills: BTreeMap<u32, Skill>,
    numbers: BTreeMap<u32, i32>,
    enchantments: BTreeMap<LayeredSpell, Enchantment>,
}

impl CharacterSheet {
    /// Returns whether the message was about the sheet.
    pub fn receive(&mut self, message: &ServerMessage) -> bool {
        let Attributes { attributes, vitals } = &mut self.attributes;
        match *message {
            ServerMessage::PlayerDescription(ref description) => self.describe(description),
            ServerMessage::Attribute { attribute: number @ 1..=6, value, .. } => {
                attributes[number as usize - 1] = value
            }
            ServerMessage::Vital { vital: number @ (1 | 3 | 5), value, .. } => vitals[number as usize / 2] = value,
            ServerMessage::VitalNow { vital: number @ (2 | 4 | 6), current, .. } => {
                vitals[number as usize / 2 - 1].current = current;
            }
            ServerMessage::Skill { number, skill, .. } => self.set_skill(number, skill),
            ServerMessage::OwnInt { key, value, .. } => self.set_number(key, value),
            ServerMessage::Enchanted { enchantment } => self.enchant([&enchantment]),
            ServerMessage::EnchantedMany { ref enchantments } => self.enchant(enchantments),
            ServerMessage::Expired { spell } | ServerMessage::Dispelled { spell } => {
                _ = self.enchantments.remove(&spell)
            }
            ServerMessage::ExpiredMany { ref spells } | ServerMessage::DispelledMany { ref spells } => {
                spells.iter().for_each(|spell| _ = self.enchantments.remove(spell));
            }
            ServerMessage::Purged => self.enchantments.retain(|_, enchantment| enchantment.duration == -1.0),
            _ => return false,
        }
        true
    }

    pub fn vitals(&self) -> Vitals {
        let vital = |index: usize, from_attributes: f32| {
            let sent = self.attributes.vitals[index];
            let base = sent.start as f32 + sent.raises as f32 + from_attributes.round();
            Vital { now: sent.current, full: self.enchanted(base, EnchantmentKind::VITAL, 2 * index as u32 + 1) as u32 }
        };
        let endurance = self.attribute(ENDURANCE);
        Vitals { health: vital(0, endurance / 2.0), stamina: vital(1, endurance), mana: vital(2, self.attribute(SELF)) }
    }

    pub fn abilities(&self) -> Abilities {
        let number = |key| self.numbers.get(&key).map_or(0.0, |value| *value.max(&0) as f32);
        let skill = |key, from_attributes: f32| {
            let own = self.skills.get(&key).map_or(0.0, |skill| skill.start as f32 + f32::from(skill.raises));
            let bonus = if number(HAS_SKILL_BONUS) == 1.0 { 5.0 } else { 0.0 };
            (self.enchanted(own + from_attributes.round(), EnchantmentKind::SKILL, key) + bonus) as u32
        };
        let strength = self.attribute(STRENGTH);
        let capacity = strength.max(1.0) * (150.0 + 30.0 * number(CARRYING_AUGMENTATIONS));
        let is_exhausted = self.attributes.vitals[1].current == 0;
        Abilities {
            run_skill: skill(RUN, self.attribute(QUICKNESS)),
            jump_skill: skill(JUMP, (strength + self.attribute(COORDINATION)) / 2.0),
            load: if is_exhausted { FULLY_SLOWED } else { (number(CARRIED) / capacity).min(FULLY_SLOWED) },
        }
    }

    fn describe(&mut self, PlayerDescription { qualities, abilities, .. }: &PlayerDescription) {
        *self = Self { attributes: abilities.attributes.clone().unwrap_or_default(), ..Self::default() };
        qualities.ints.0.iter().for_each(|&(key, value)| self.set_number(key, value));
        abilities.skills.0.iter().for_each(|&(number, skill)| self.set_skill(number, skill));
        let sent = &abilities.enchantments;
        self.enchant(sent.vitae.iter().chain(&sent.multiplying).chain(&sent.adding));
    }

    fn set_skill(&mut self, number: u32, skill: Skill) {
        self.skills.extend(matches!(number, JUMP | RUN).then_some((number, skill)));
    }

    fn set_number(&mut self, key: u32, value: i32) {
        self.numbers.extend(matches!(key, CARRIED | CARRYING_AUGMENTATIONS | HAS_SKILL_BONUS).then_some((key, value)));
    }

    fn enchant<'a>(&mut self, enchantments: impl IntoIterator<Item = &'a Enchantment>) {
        for enchantment in enchantments {
            if self.enchantments.len() < ENCHANTMENTS_MAX || self.enchantments.contains_key(&enchantment.spell) {
                self.enchantments.insert(enchantment.spell, *enchantment);
            }
        }
    }

    fn attribute(&self, number: u32) -> f32 {
        let sent = self.attributes.attributes[number as usize - 1];
        self.enchanted(sent.start as f32 + sent.raises as f32, EnchantmentKind::ATTRIBUTE, number)
    }

    /// Multiplies, applies the penalty for dying, adds, and rounds. Of each category only the strongest counts.
    fn enchanted(&self, base: f32, kind: EnchantmentKind, key: u32) -> f32 {
        let is_vitae = |enchantment: &&Enchantment| enchantment.kind.contains(EnchantmentKind::VITAE);
        let strongest = |way: EnchantmentKind| {
            let mut by_category = BTreeMap::<u16, &Enchantment>::new();
            for each in self.enchantments.values().filter(|each| !is_vitae(each) && each.kind.contains(kind | way)) {
                if each.key == key || each.kind.contains(EnchantmentKind::EVERY_KEY) {
                    let best = by_category.entry(each.category).or_insert(each);
                    *best = if each.power > best.power { each } else { best };
                }
            }
            by_category.into_values().map(|enchantment| enchantment.amount)
        };
        let vitae = self.enchantments.values().find(is_vitae).filter(|_| kind != EnchantmentKind::ATTRIBUTE);
        let factor = strongest(EnchantmentKind::MULTIPLIES).chain(vitae.map(|vitae| vitae.amount)).product::<f32>();
        (base * factor + strongest(EnchantmentKind::ADDS).sum::<f32>()).round().max(0.0)
    }
}
