//! Just enough of a Tracy viewer (protocol 82) to see which frames, zones, plots and messages a program sends.

use std::{
    collections::{HashMap, HashSet, VecDeque},
    io::{self, BufReader, Read, Write},
    mem,
    net::{Ipv4Addr, TcpStream},
    process::Child,
    thread,
    time::Duration,
};

const PROTOCOL: u32 = 82;
/// The size of the protocol's welcome message, and of what an on-demand client adds to it.
const WELCOME_BYTES: usize = 1170 + 16;
const BLOCK_BYTES_MAX: usize = 256 << 10;
/// A compressed block may refer back this far.
const HISTORY_BYTES: usize = 64 << 10;
/// Only so that a broken program fails its test and does not hang it.
const READ_TIMEOUT: Duration = Duration::from_secs(120);

/// Something that has a name, which the viewer must ask for. The values are the protocol's numbers for the questions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Named {
    Text = 1,
    Thread = 2,
    Site = 3,
    Plot = 4,
    FrameSet = 5,
}

#[derive(Debug, Default)]
pub struct Zone {
    pub name: String,
    pub thread: u64,
    /// The zone that it lies in, as an index of [`Capture::zones`].
    pub parent: Option<usize>,
    pub color: Option<u32>,
    pub value: Option<u64>,
    /// The source location that has its name and colour, if they did not come with it.
    site: Option<u64>,
}

#[derive(Debug, Default)]
pub struct Capture {
    pub frames: u64,
    /// Frames of a named set that began, and that ended.
    pub set_frames: (u64, u64),
    pub zones: Vec<Zone>,
    /// The names of the GPU's zones, and how many timestamps have come for them.
    pub gpu_zones: Vec<String>,
    pub gpu_times: usize,
    pub messages: Vec<String>,
    pub names: HashMap<(Named, u64), String>,
    /// For each thread, the zones that have begun and not ended.
    open: HashMap<u64, Vec<usize>>,
}

impl Capture {
    pub fn names_of(&self, kind: Named) -> Vec<&str> {
        self.names.iter().filter(|((of, _), _)| *of == kind).map(|(_, name)| name.as_str()).collect()
    }

    pub fn open_zones(&self) -> usize {
        self.open.values().map(Vec::len).sum()
    }
}

pub struct Viewer {
    socket: BufReader<TcpStream>,
    history: Vec<u8>,
    asked: HashSet<(Named, u64)>,
    /// The sites that were asked for and are still to be described, which is done in order.
    undescribed: VecDeque<u64>,
    /// The text that names each site, and its colour.
    sites: HashMap<u64, (u64, u32)>,
    /// The thread that the next items belong to.
    thread: u64,
    /// Text comes ahead of the item that it belongs to.
    text: String,
    pub capture: Capture,
}

impl Viewer {
    /// Attaches to `program`, which was started with `port` as its `TRACY_PORT`.
    pub fn attach(program: &mut Child, port: u16) -> Self {
        loop {
            assert_eq!(program.try_wait().unwrap(), None, "the program ended before a viewer could attach");
            match Self::handshake(port) {
                Ok(viewer) => return viewer,
                // It may not be listening yet, or not yet have noticed that the last viewer left.
                Err(_) => thread::sleep(Duration::from_millis(10)),
            }
        }
    }

    fn handshake(port: u16) -> io::Result<Self> {
        let mut socket = TcpStream::connect((Ipv4Addr::LOCALHOST, port))?;
        socket.set_read_timeout(Some(READ_TIMEOUT))?;
        socket.write_all(&[&b"TracyPrf"[..], &PROTOCOL.to_le_bytes()].concat())?;
        let mut answer = [0];
        socket.read_exact(&mut answer)?;
        assert_ne!(answer, [2], "the program speaks another protocol than {PROTOCOL}");
        socket.read_exact(&mut [0; WELCOME_BYTES])?;
        let (history, asked, undescribed, sites, thread, text, capture) = Default::default();
        Ok(Self { socket: BufReader::new(socket), history, asked, undescribed, sites, thread, text, capture })
    }

    /// Reads until the capture `is_enough`, or the program ends. Returns whether it was enough.
    pub fn read_until(&mut self, is_enough: impl Fn(&Capture) -> bool) -> bool {
        while !is_enough(&self.capture) {
            let Ok(block) = self.next_block() else { break };
            let mut items = &block[..];
            while !items.is_empty() {
                self.read_item(&mut items);
            }
        }
        for zone in &mut self.capture.zones {
            let Some(&(text, color)) = zone.site.and_then(|site| self.sites.get(&site)) else { continue };
            zone.name = self.capture.names.get(&(Named::Text, text)).cloned().unwrap_or_default();
            zone.color = Some(color);
        }
        is_enough(&self.capture)
    }

    fn next_block(&mut self) -> io::Result<Vec<u8>> {
        let mut length = [0; 4];
        self.socket.read_exact(&mut length)?;
        let mut packed = vec![0; u32::from_le_bytes(length) as usize];
        self.socket.read_exact(&mut packed)?;
        let block = lz4_flex::block::decompress_with_dict(&packed, BLOCK_BYTES_MAX, &self.history).unwrap();
        self.history.extend(&block);
        self.history.drain(..self.history.len().saturating_sub(HISTORY_BYTES));
        Ok(block)
    }

    /// Each item is a byte for its type, and then fields whose sizes the type fixes.
    fn read_item(&mut self, items: &mut &[u8]) {
        let open = self.capture.open.entry(self.thread).or_default();
        let innermost = open.last().copied();
        match number(items, 1) {
            2 => {
                take(items, 9);
                self.capture.messages.push(mem::take(&mut self.text));
            }
            7 => {
                take(items, 8);
                open.push(self.capture.zones.len());
                let name = mem::take(&mut self.text);
                self.capture.zones.push(Zone { name, thread: self.thread, parent: innermost, ..Zone::default() });
            }
            // The beginning of a zone at a site, with its time in 8, 4 or 2 bytes.
            kind @ 19..=21 => {
                take(items, 8 >> (kind - 19));
                open.push(self.capture.zones.len());
                let site = number(items, 8);
                let zone = Zone { site: Some(site), thread: self.thread, parent: innermost, ..Zone::default() };
                self.capture.zones.push(zone);
                self.ask(Named::Site, site);
            }
            // The end of a zone, with its time in 8, 4 or 2 bytes.
            kind @ 25..=27 => {
                take(items, 8 >> (kind - 25));
                open.pop().expect("a zone ended that had not begun");
            }
            52 => {
                take(items, 15);
                self.capture.gpu_zones.push(mem::take(&mut self.text));
            }
            57 => {
                self.ask(Named::Plot, number(items, 8));
                take(items, 16);
            }
            60 => {
                take(items, 11);
                self.capture.gpu_times += 1;
            }
            75 => {
                self.thread = number(items, 4);
                self.ask(Named::Thread, self.thread);
            }
            81 => self.capture.zones[innermost.unwrap()].color = Some(number(items, 3) as u32),
            82 => self.capture.zones[innermost.unwrap()].value = Some(number(items, 8)),
            kind @ 83..=85 => {
                take(items, 8);
                match (kind, number(items, 8)) {
                    (83, _) => self.capture.frames += 1,
                    (84, set) => {
                        self.capture.set_frames.0 += 1;
                        self.ask(Named::FrameSet, set);
                    }
                    _ => self.capture.set_frames.1 += 1,
                }
            }
            87 => {
                let name = number(items, 8);
                take(items, 20);
                self.sites.insert(self.undescribed.pop_front().unwrap(), (name, number(items, 3) as u32));
                self.ask(Named::Text, name);
            }
            112 | 113 => self.text = text(items, 2, 256),
            114 | 115 => self.text = text(items, 1, 0),
            119 => self.read_name(Named::Text, items),
            120 => self.read_name(Named::Thread, items),
            121 => self.read_name(Named::Plot, items),
            125 => self.read_name(Named::FrameSet, items),
            // Where a zone is in the source. Its name follows the colour, line, function and file.
            122 => {
                take(items, 8);
                self.text = text(items, 2, 0).rsplit('\0').next().unwrap_or_default().to_owned();
            }
            kind => _ = take(items, bytes_of_ignored_item(kind)),
        }
    }

    fn ask(&mut self, kind: Named, id: u64) {
        if self.asked.insert((kind, id)) {
            self.undescribed.extend((kind == Named::Site).then_some(id));
            // If the program has gone, the next read says so.
            let _ = self.socket.get_mut().write_all(&[&[kind as u8][..], &id.to_le_bytes(), &[0; 4]].concat());
        }
    }

    fn read_name(&mut self, kind: Named, items: &mut &[u8]) {
        let id = number(items, 8);
        self.capture.names.insert((kind, id), text(items, 2, 0));
    }
}

/// Items about the connection, the machine and the GPU, and the checks that a debug build adds.
fn bytes_of_ignored_item(kind: u64) -> usize {
    match kind {
        0 | 1 | 73 | 74 | 108 => 0,
        61 => 1,
        80 => 4,
        6 | 117 => 8,
        97 => 12,
        47 | 49 | 54 | 106 => 15,
        91 | 99 | 111 => 16,
        77 => 17,
        92 => 19,
        98 => 24,
        76 => 25,
        95 => 27,
        _ => panic!("this viewer does not know items of type {kind}; see QueueType in Tracy's TracyQueue.hpp"),
    }
}

fn take<'a>(items: &mut &'a [u8], count: usize) -> &'a [u8] {
    items.split_off(..count).expect("an item lies within one block")
}

fn number(items: &mut &[u8], bytes: usize) -> u64 {
    take(items, bytes).iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
}

/// Text after a length of `length_bytes`, to which `bias` is added.
fn text(items: &mut &[u8], length_bytes: usize, bias: usize) -> String {
    let length = number(items, length_bytes) as usize + bias;
    String::from_utf8_lossy(take(items, length)).into_owned()
}
