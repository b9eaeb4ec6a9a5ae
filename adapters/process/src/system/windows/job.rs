//! A job object holds an agent's family: no process that the agent starts can leave it.

use std::io;
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::process::Child;
use std::ptr::{from_ref, null, null_mut};

use windows_sys::Win32::Foundation::ERROR_MORE_DATA;
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectBasicProcessIdList,
    JobObjectExtendedLimitInformation, OpenJobObjectW, QueryInformationJobObject,
    SetInformationJobObject, TerminateJobObject,
};
use windows_sys::Win32::System::SystemServices::JOB_OBJECT_QUERY;

use super::handles::{check, is_any, own, wide};
use super::security::OwnerOnly;

/// A larger family is seen in parts, as its members are ended.
const MOST_LISTED: usize = 1024;

/// Its processes are killed when its last handle is closed, and so when its owner dies.
pub struct Job(OwnedHandle);

/// The system's `JOBOBJECT_BASIC_PROCESS_ID_LIST`, with room for the list.
#[repr(C)]
struct Members {
    all: u32,
    listed: u32,
    pids: [usize; MOST_LISTED],
}

impl Job {
    /// With a mark, this user's other processes can find it.
    pub fn create(mark: Option<&str>) -> io::Result<Self> {
        let (name, security) = (mark.map(name_of), OwnerOnly::new()?);
        let name = name.as_ref().map_or(null(), Vec::as_ptr);
        // SAFETY: the name ends with a zero, both outlive the call, and the handle is new.
        let job = unsafe { own(CreateJobObjectW(security.attributes(), name)) }?;
        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
        let (kind, size) = (JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);
        // SAFETY: the structure is of that kind and size.
        check(unsafe {
            SetInformationJobObject(job.as_raw_handle(), kind, from_ref(&limits).cast(), size)
        })?;
        Ok(Self(job))
    }

    pub fn find(mark: &str) -> Option<Self> {
        let name = name_of(mark);
        // SAFETY: the name ends with a zero, and the handle is new.
        unsafe { own(OpenJobObjectW(JOB_OBJECT_QUERY, 0, name.as_ptr())) }.ok().map(Self)
    }

    pub fn add(&self, child: &Child) -> io::Result<()> {
        // SAFETY: both handles are open.
        check(unsafe { AssignProcessToJobObject(self.0.as_raw_handle(), child.as_raw_handle()) })
    }

    pub fn pids(&self) -> io::Result<Vec<u32>> {
        let mut members = Members { all: 0, listed: 0, pids: [0; MOST_LISTED] };
        let (job, size) = (self.0.as_raw_handle(), size_of::<Members>() as u32);
        // SAFETY: the structure is of that kind and size.
        let listed = check(unsafe {
            QueryInformationJobObject(
                job,
                JobObjectBasicProcessIdList,
                (&raw mut members).cast(),
                size,
                null_mut(),
            )
        });
        listed.or_else(
            |error| if is_any(&error, &[ERROR_MORE_DATA]) { Ok(()) } else { Err(error) },
        )?;
        Ok(members.pids.iter().take(members.listed as usize).map(|&pid| pid as u32).collect())
    }

    pub fn kill(&self) {
        // SAFETY: the handle is open.
        unsafe { TerminateJobObject(self.0.as_raw_handle(), 1) };
    }
}

/// It is the same for a desktop, a service and a remote login.
fn name_of(mark: &str) -> Vec<u16> {
    wide(&format!(r"Global\{mark}"))
}
