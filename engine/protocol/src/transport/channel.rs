//! Reliable delivery, which works alike in both directions.
//!
//! Packets are numbered from 2, and a sender keeps each until it is acknowledged. A receiver asks for those that it
//! misses. It learns of a gap from a later packet, or from a bare ack or a request, which repeat their sender's latest
//! number. Fragments carry the numbers of their messages, so those of an early packet go straight to the joiner.

use std::collections::{BTreeSet, VecDeque};
use std::time::Duration;

use super::fragments::{self, Fragment, Joiner};
use super::keys::{KeyStream, SEARCH_KEYS, UnusedKeys};
use super::packet::{BODY_BYTES_MAX, Packet};
use super::{End, Statistics};
use crate::codec::DecodeError;

const FIRST_SEQUENCE: u32 = 2;
/// A server drops a client whose packet is 257 ahead of the one that it expects.
const UNACKNOWLEDGED_MAX: usize = 200;
/// The key of a packet that is further ahead would not be found.
const EARLY_PACKETS_MAX: u32 = SEARCH_KEYS as u32;
/// Fragments that wait for the unacknowledged packets to become fewer: at most 7 MB.
const QUEUED_FRAGMENTS_MAX: usize = 16_384;
/// As many numbers as fit in a packet.
const REQUESTED_AT_ONCE_MAX: usize = 114;

const REQUEST_INTERVAL: Duration = Duration::from_millis(600);
/// A packet that an ack leaves out is taken for lost, if it is this old.
const RESEND_AGE: Duration = Duration::from_secs(1);
/// A packet that is still missing after this long, either way, ends the connection.
const STALL_MAX: Duration = Duration::from_secs(30);

pub struct Channel {
    /// Goes in each header.
    id: u16,
    outgoing: Outgoing,
    incoming: Incoming,
    joiner: Joiner,
    pub heard_at: Duration,
    pub statistics: Statistics,
    failure: Option<End>,
}

struct Outgoing {
    keys: KeyStream,
    next_sequence: u32,
    next_message: u32,
    queued: VecDeque<Fragment>,
    /// In order of number, without gaps.
    unacknowledged: VecDeque<Sent>,
}

struct Sent {
    packet: Packet,
    key: u32,
    first_sent_at: Duration,
    sent_at: Duration,
    is_wanted: bool,
}

struct Incoming {
    keys: UnusedKeys,
    /// Every packet before this one has arrived.
    expected: u32,
    /// Those after it that have.
    early: BTreeSet<u32>,
    /// The latest packet that is known to have been sent.
    latest: u32,
    /// The missing packets before this one have been asked for since `requested_at`.
    requested_until: u32,
    requested_at: Duration,
    /// When `expected` last changed, or was last not missing.
    advanced_at: Duration,
}

impl Channel {
    /// A channel can queue messages at once, but passes no keyed packet before [`start`](Self::start).
    pub fn new(first_message_out: u32, first_message_in: u32, now: Duration) -> Self {
        Self {
            id: 0,
            outgoing: Outgoing {
                keys: KeyStream::new(0),
                next_sequence: FIRST_SEQUENCE,
                next_message: first_message_out,
                queued: VecDeque::new(),
                unacknowledged: VecDeque::new(),
            },
            incoming: Incoming {
                keys: UnusedKeys::new(0),
                expected: FIRST_SEQUENCE,
                early: BTreeSet::new(),
                latest: FIRST_SEQUENCE - 1,
                requested_until: FIRST_SEQUENCE,
                requested_at: now,
                advanced_at: now,
            },
            joiner: Joiner::new(first_message_in),
            heard_at: now,
            statistics: Statistics::default(),
            failure: None,
        }
    }

    /// Takes what the handshake has settled.
    pub fn start(&mut self, id: u16, outgoing_seed: u32, incoming_seed: u32) {
        self.id = id;
        self.outgoing.keys = KeyStream::new(outgoing_seed);
        self.incoming.keys = UnusedKeys::new(incoming_seed);
    }

    /// Why no more messages can be delivered, if that is so.
    pub fn failure(&self, now: Duration) -> Option<End> {
        let missing_since = self.incoming.has_gap().then_some(self.incoming.advanced_at);
        let unheard_since = self.outgoing.unacknowledged.front().map(|sent| sent.first_sent_at);
        let is_stalled = missing_since.into_iter().chain(unheard_since).any(|since| now > since + STALL_MAX);
        self.failure.or(is_stalled.then_some(End::PacketsLost))
    }

    /// The number to acknowledge.
    pub fn ack(&self) -> u32 {
        self.incoming.expected - 1
    }

    pub fn queue_message(&mut self, message: &[u8], queue: u16) {
        let outgoing = &mut self.outgoing;
        if outgoing.queued.len() >= QUEUED_FRAGMENTS_MAX {
            self.failure.get_or_insert(End::PacketsLost);
            return;
        }
        outgoing.queued.extend(fragments::cut(message, outgoing.next_message, queue));
        outgoing.next_message = outgoing.next_message.wrapping_add(1);
    }

    /// The next message that `decode` understands.
    pub fn next_message<T>(&mut self, decode: fn(&[u8]) -> Result<T, DecodeError>) -> Option<T> {
        loop {
            match decode(&self.joiner.next_message()?) {
                Ok(message) => return Some(message),
                Err(_) => self.statistics.skipped += 1,
            }
        }
    }

    /// Acts on a packet's numbers and takes its fragments. Returns false if it is a repeat, or cannot be trusted.
    pub fn receive(&mut self, now: Duration, packet: &mut Packet, key: u32) -> bool {
        let incoming = &mut self.incoming;
        if !incoming.has_gap() {
            incoming.advanced_at = now;
        }
        if packet.is_keyed || packet.reject.is_some() {
            if !incoming.is_missing(packet.sequence) || (packet.is_keyed && !incoming.keys.take(key)) {
                return false;
            }
            incoming.add(now, packet.sequence);
        } else if packet.fragments.is_empty() && (packet.ack.is_some() || packet.request.is_some()) {
            incoming.learn_of(packet.sequence);
        } else {
            return false;
        }

        self.heard_at = now;
        if packet.reject.iter().flatten().any(|&sequence| sequence <= incoming.latest && incoming.is_missing(sequence))
        {
            self.failure.get_or_insert(End::PacketsLost);
        }
        if let Some(ack) = packet.ack {
            self.outgoing.acknowledge(now, ack);
        }
        packet.request.iter().flatten().for_each(|&sequence| self.outgoing.want(sequence));
        if packet.is_keyed {
            self.join(packet);
        }
        true
    }

    pub fn join(&mut self, packet: &mut Packet) {
        if !packet.fragments.drain(..).all(|fragment| self.joiner.add(fragment)) {
            self.failure.get_or_insert(End::Overflow);
        }
    }

    /// A request for missing packets, if one is due.
    pub fn poll_request(&mut self, now: Duration) -> Option<Vec<u8>> {
        let missing = self.incoming.due_to_request(now)?;
        self.statistics.requested += missing.len() as u64;
        Some(self.send_unnumbered(Packet { request: Some(missing), ..Packet::default() }))
    }

    /// A packet that is wanted again, or else one of queued fragments.
    pub fn poll_data(&mut self, now: Duration) -> Option<Vec<u8>> {
        if let Some(sent) = self.outgoing.unacknowledged.iter_mut().find(|sent| sent.is_wanted) {
            (sent.is_wanted, sent.packet.is_resent, sent.sent_at) = (false, true, now);
            self.statistics.sent += 1;
            self.statistics.resent += 1;
            return Some(sent.packet.encode(sent.key));
        }
        if self.outgoing.queued.is_empty() || !self.has_room() {
            return None;
        }
        let (mut fragments, mut room) = (Vec::new(), BODY_BYTES_MAX);
        while let Some(fragment) = self.outgoing.queued.pop_front_if(|fragment| fragment.size() <= room) {
            room -= fragment.size();
            fragments.push(fragment);
        }
        Some(self.send_keyed(now, Packet { fragments, ..Packet::default() }))
    }

    /// Whether another keyed packet may be sent.
    pub fn has_room(&self) -> bool {
        self.outgoing.unacknowledged.len() < UNACKNOWLEDGED_MAX
    }

    /// Gives `packet` the next number and key, and keeps it until it is acknowledged.
    pub fn send_keyed(&mut self, now: Duration, packet: Packet) -> Vec<u8> {
        let outgoing = &mut self.outgoing;
        let mut packet = Packet { sequence: outgoing.next_sequence, is_keyed: true, id: self.id, ..packet };
        let key = outgoing.keys.next_key();
        let datagram = packet.encode(key);
        outgoing.next_sequence += 1;
        outgoing.unacknowledged.push_back(Sent { packet, key, first_sent_at: now, sent_at: now, is_wanted: false });
        self.statistics.sent += 1;
        datagram
    }

    /// For a bare ack or a request, which repeat the latest number.
    pub fn send_unnumbered(&mut self, packet: Packet) -> Vec<u8> {
        self.send_plain(Packet { sequence: self.outgoing.next_sequence - 1, ..packet })
    }

    pub fn send_plain(&mut self, packet: Packet) -> Vec<u8> {
        self.statistics.sent += 1;
        Packet { id: self.id, ..packet }.encode(0)
    }
}

impl Outgoing {
    fn acknowledge(&mut self, now: Duration, ack: u32) {
        while self.unacknowledged.pop_front_if(|sent| sent.packet.sequence <= ack).is_some() {}
        // A server asks only for a packet that two others have overtaken, so the last ones would wait for ever.
        if let Some(oldest) = self.unacknowledged.front_mut() {
            oldest.is_wanted |= now > oldest.sent_at + RESEND_AGE;
        }
    }

    fn want(&mut self, sequence: u32) {
        if let Ok(index) = self.unacknowledged.binary_search_by_key(&sequence, |sent| sent.packet.sequence) {
            self.unacknowledged[index].is_wanted = true;
        }
    }
}

impl Incoming {
    fn has_gap(&self) -> bool {
        self.expected <= self.latest
    }

    /// Whether the packet has not come, and would be taken if it did.
    fn is_missing(&self, sequence: u32) -> bool {
        (self.expected..self.expected + EARLY_PACKETS_MAX).contains(&sequence) && !self.early.contains(&sequence)
    }

    fn learn_of(&mut self, sequence: u32) {
        // A server that has sent no numbered packet yet may repeat the number before zero.
        if sequence != u32::MAX {
            self.latest = self.latest.max(sequence.min(self.expected + EARLY_PACKETS_MAX - 1));
        }
    }

    fn add(&mut self, now: Duration, sequence: u32) {
        self.learn_of(sequence);
        self.early.insert(sequence);
        while self.early.remove(&self.expected) {
            self.expected += 1;
            self.advanced_at = now;
        }
    }

    /// A new gap is asked for at once, and all of them again after each interval.
    fn due_to_request(&mut self, now: Duration) -> Option<Vec<u32>> {
        if self.requested_until <= self.expected || now >= self.requested_at + REQUEST_INTERVAL {
            (self.requested_until, self.requested_at) = (self.expected, now);
        }
        let missing = (self.requested_until..=self.latest).filter(|sequence| !self.early.contains(sequence));
        let missing: Vec<_> = missing.take(REQUESTED_AT_ONCE_MAX).collect();
        self.requested_until = missing.last()? + 1;
        Some(missing)
    }
}
