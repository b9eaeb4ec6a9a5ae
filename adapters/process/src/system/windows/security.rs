//! Keeps other users from this one's pipes and jobs.

use std::io;
use std::ptr::{self, null_mut};

use windows_sys::Win32::Foundation::{HANDLE, LocalFree};
use windows_sys::Win32::Security::Authorization::{
    ConvertSidToStringSidW, ConvertStringSecurityDescriptorToSecurityDescriptorW, SDDL_REVISION_1,
};
use windows_sys::Win32::Security::{
    GetTokenInformation, SECURITY_ATTRIBUTES, TOKEN_USER, TokenUser,
};

use super::handles::{check, wide};

/// What `GetCurrentProcessToken` gives. That function exists only in C's headers.
const OWN_TOKEN: HANDLE = ptr::without_provenance_mut(-4_isize as usize);

/// Gives this user every right to an object, and nobody else any.
pub struct OwnerOnly(SECURITY_ATTRIBUTES);

impl OwnerOnly {
    pub fn new() -> io::Result<Self> {
        let (rule, mut descriptor) = (wide(&format!("D:P(A;;GA;;;{})", user()?)), null_mut());
        // SAFETY: the rule ends with a zero. `drop` frees the descriptor.
        check(unsafe {
            ConvertStringSecurityDescriptorToSecurityDescriptorW(
                rule.as_ptr(),
                SDDL_REVISION_1,
                &mut descriptor,
                null_mut(),
            )
        })?;
        Ok(Self(SECURITY_ATTRIBUTES {
            nLength: size_of::<SECURITY_ATTRIBUTES>() as u32,
            lpSecurityDescriptor: descriptor,
            bInheritHandle: 0,
        }))
    }

    pub fn attributes(&self) -> &SECURITY_ATTRIBUTES {
        &self.0
    }
}

impl Drop for OwnerOnly {
    fn drop(&mut self) {
        // SAFETY: the system allocated it, and nothing uses it any more.
        unsafe { LocalFree(self.0.lpSecurityDescriptor) };
    }
}

/// This user's id, such as `S-1-5-21-…`.
fn user() -> io::Result<String> {
    // An id takes at most 68 bytes, after the structure that points to it.
    let (mut buffer, mut length, mut text) = ([0_u64; 16], 0, null_mut());
    let size = size_of_val(&buffer) as u32;
    // SAFETY: the buffer has that size and the structure's alignment, and is read only once it is filled.
    // The text ends with a zero, and is copied before it is freed.
    unsafe {
        check(GetTokenInformation(
            OWN_TOKEN,
            TokenUser,
            buffer.as_mut_ptr().cast(),
            size,
            &mut length,
        ))?;
        check(ConvertSidToStringSidW((*buffer.as_ptr().cast::<TOKEN_USER>()).User.Sid, &mut text))?;
        let units = Vec::from_iter((0..).map(|at| *text.add(at)).take_while(|&unit| unit != 0));
        LocalFree(text.cast());
        Ok(String::from_utf16_lossy(&units))
    }
}
