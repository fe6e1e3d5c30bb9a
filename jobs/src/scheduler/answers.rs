//! The scheduler's decisions in one frame, which can be logged and given again.
//!
//! Under the real clock they follow from how long steps took. All else that the scheduler does follows from them.

use super::record::Limit;

/// A lane is refused a step in a few passes of a frame. More than this still work, but allocate.
const EXCEPTIONS_EXPECTED: usize = 1024;

/// Whether a step that is ready may run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    /// It fits what its lane has left.
    Fits,
    /// It is larger than the whole budget in some dimension, and has that dimension to itself.
    Alone,
    /// It waits, and its lane's pass ends.
    Refused(Limit),
}

/// All that real time decided in a frame's lanes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Answers {
    /// The starved lane, by its place in the order of priority, that was given a turn.
    pub turn: Option<usize>,
    /// Each answer other than [`Answer::Fits`], in order, with the number of questions before it in the frame.
    pub exceptions: Vec<(u32, Answer)>,
}

pub(super) struct AnswerLog {
    pub(super) answers: Answers,
    /// Those that take the place of the budget's.
    pub(super) given: Option<Answers>,
    questions: u32,
}

impl AnswerLog {
    pub(super) fn new() -> Self {
        let answers = Answers { turn: None, exceptions: Vec::with_capacity(EXCEPTIONS_EXPECTED) };
        Self { answers, given: None, questions: 0 }
    }

    /// Returns the lane whose turn it is: the `chosen` one, unless answers are given.
    pub(super) fn begin_frame(&mut self, chosen: Option<usize>) -> Option<usize> {
        self.questions = 0;
        self.answers.exceptions.clear();
        self.answers.turn = self.given.as_ref().map_or(chosen, |given| given.turn);
        self.answers.turn
    }

    /// Answers the next question. The budget is asked in any case, so that a replay takes as long as the original.
    #[inline]
    pub(super) fn answer(&mut self, of_the_budget: Answer) -> Answer {
        let (question, logged) = (self.questions, &mut self.answers.exceptions);
        self.questions = question.wrapping_add(1);
        let answer = match &self.given {
            None => of_the_budget,
            Some(given) => {
                given.exceptions.get(logged.len()).filter(|next| next.0 == question).map_or(Answer::Fits, |next| next.1)
            }
        };
        if answer != Answer::Fits {
            logged.push((question, answer));
        }
        answer
    }
}
