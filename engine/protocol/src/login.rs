//! The account and password with which a connection begins.

use std::fmt;

use crate::codec::{Alphabet, Codec, Layout, Result, counted_bytes, rest, value};

/// The version of the game that servers insist on.
pub const VERSION: &str = "1802";

const ACCOUNT_LENGTH_MAX: usize = 50;
/// A longer one would need a second byte for its length.
const PASSWORD_LENGTH_MAX: usize = 127;
const METHOD_PASSWORD: u32 = 2;

/// A password, which can be compared and sent to a server but never shown.
///
/// ```compile_fail,E0277
/// println!("{}", landfall_protocol::Password::new("secret".into()));
/// ```
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Password(Vec<u8>);

impl Password {
    pub fn new(text: String) -> Self {
        Self(text.into_bytes())
    }
}

impl fmt::Debug for Password {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Password(..)")
    }
}

/// An account and a password that a server can read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Login {
    account: String,
    password: Password,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LoginError {
    #[error("the account name is empty")]
    NoAccount,
    #[error("the account name is longer than {ACCOUNT_LENGTH_MAX} characters")]
    LongAccount,
    #[error("the account name has a character outside ASCII, which servers cannot read")]
    AccountNotAscii,
    #[error("the password is empty")]
    NoPassword,
    #[error("the password is longer than {PASSWORD_LENGTH_MAX} characters")]
    LongPassword,
    #[error("the password has a character outside ASCII, which servers cannot read")]
    PasswordNotAscii,
}

impl Login {
    pub fn new(account: &str, password: Password) -> std::result::Result<Self, LoginError> {
        Err(match (account, &password.0[..]) {
            ("", _) => LoginError::NoAccount,
            _ if !account.is_ascii() => LoginError::AccountNotAscii,
            _ if account.len() > ACCOUNT_LENGTH_MAX => LoginError::LongAccount,
            (_, []) => LoginError::NoPassword,
            (_, bytes) if !bytes.is_ascii() => LoginError::PasswordNotAscii,
            (_, bytes) if bytes.len() > PASSWORD_LENGTH_MAX => LoginError::LongPassword,
            _ => return Ok(Self { account: account.to_owned(), password }),
        })
    }

    pub fn account(&self) -> &str {
        &self.account
    }
}

/// What a client's first packet holds.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LoginRequest {
    pub version: String,
    pub method: u32,
    pub account: String,
    pub password: Password,
}

impl From<Login> for LoginRequest {
    fn from(Login { account, password }: Login) -> Self {
        Self { version: VERSION.to_owned(), method: METHOD_PASSWORD, account, password }
    }
}

impl Layout for LoginRequest {
    fn layout(&mut self, codec: &mut Codec) -> Result {
        self.version.layout(codec)?;
        let len = Codec::written(Alphabet::Ascii, |codec| self.credentials(codec)).len();
        value(codec, len as u32)?;
        self.credentials(codec)
    }
}

impl LoginRequest {
    fn credentials(&mut self, codec: &mut Codec) -> Result {
        self.method.layout(codec)?;
        let _options_and_timestamp = value(codec, [0_u32; 2])?;
        self.account.layout(codec)?;
        let _log_in_as = value(codec, String::new())?;
        let password = &mut self.password.0;
        if let Some(len) = value(codec, password.len() as u32 + 1)?.checked_sub(1) {
            value(codec, len as u8)?;
            counted_bytes(codec, password, len as usize)?;
        }
        rest(codec, &mut Vec::new())
    }
}
