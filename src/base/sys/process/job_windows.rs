//! A job object, which holds a process and all that it starts.

#![allow(unsafe_code)]

use std::io;
use std::mem::MaybeUninit;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::ptr::{null, null_mut};

use windows_sys::Wdk::System::Threading::{NtQueryInformationProcess, ProcessBasicInformation};
use windows_sys::Win32::Foundation::HANDLE;
use windows_sys::Win32::System::Diagnostics::Debug::ReadProcessMemory;
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, IsProcessInJob, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectBasicProcessIdList,
    JobObjectExtendedLimitInformation, QueryInformationJobObject, SetInformationJobObject,
};
use windows_sys::Win32::System::Threading::{
    OpenProcess, PEB, PROCESS_BASIC_INFORMATION, PROCESS_QUERY_INFORMATION, PROCESS_TERMINATE,
    PROCESS_VM_READ, RTL_USER_PROCESS_PARAMETERS, TerminateProcess,
};

#[link(name = "ntdll")]
unsafe extern "system" {
    /// The standard library does not give the handle of a child's first thread.
    fn NtResumeProcess(process: HANDLE) -> i32;
}

/// The system ends all that is in it when it is dropped, or when editgate ends in any way.
pub struct JobObject(OwnedHandle);

pub struct Member {
    pub id: usize,
    pub parent: usize,
    pub command_line: String,
    handle: OwnedHandle,
}

impl JobObject {
    /// Takes in a child that was started suspended, so that it has no children yet, and lets it run.
    pub fn around(child: &std::process::Child) -> io::Result<Self> {
        // SAFETY: both arguments may be null.
        let job = Self(owned(unsafe { CreateJobObjectW(null(), null()) })?);
        job.set_limits(JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE)?;
        // SAFETY: both handles are open.
        succeeded(unsafe {
            AssignProcessToJobObject(job.0.as_raw_handle(), child.as_raw_handle())
        })?;
        // SAFETY: the handle is open.
        match unsafe { NtResumeProcess(child.as_raw_handle()) } {
            0.. => Ok(job),
            status => Err(io::Error::other(format!("it could not be resumed ({status:#X})"))),
        }
    }

    /// Lets those that are in it live on.
    pub fn release(self) {
        let _ = self.set_limits(0);
    }

    /// `None` unless every process in it can be told.
    pub fn members(&self) -> Option<Vec<Member>> {
        #[repr(C)]
        struct List {
            assigned: u32,
            listed: u32,
            ids: [usize; 256],
        }
        let mut list = List { assigned: 0, listed: 0, ids: [0; 256] };
        let (job, size) = (self.0.as_raw_handle(), size_of::<List>() as u32);
        // SAFETY: `List` has the layout that the call fills, and `size` is its size.
        succeeded(unsafe {
            let list = (&raw mut list).cast();
            QueryInformationJobObject(job, JobObjectBasicProcessIdList, list, size, null_mut())
        })
        .ok()?;
        // One that cannot be opened has just ended.
        Some(
            list.ids
                .get(..list.listed as usize)?
                .iter()
                .filter_map(|id| self.member(*id))
                .collect(),
        )
    }

    fn member(&self, id: usize) -> Option<Member> {
        let access = PROCESS_QUERY_INFORMATION | PROCESS_VM_READ | PROCESS_TERMINATE;
        // SAFETY: the call takes only numbers.
        let handle = owned(unsafe { OpenProcess(access, 0, id as u32) }).ok()?;
        let (process, mut is_inside) = (handle.as_raw_handle(), 0);
        let mut basic = PROCESS_BASIC_INFORMATION::default();
        // SAFETY: the handles are open, and each pointer is to a value of the type that is written.
        unsafe {
            IsProcessInJob(process, self.0.as_raw_handle(), &mut is_inside);
            let (size, basic) = (size_of_val(&basic) as u32, (&raw mut basic).cast());
            NtQueryInformationProcess(process, ProcessBasicInformation, basic, size, null_mut());
        }
        let command_line = command_line(process, basic.PebBaseAddress).unwrap_or_default();
        let parent = basic.InheritedFromUniqueProcessId;
        // Its id may have passed to another process.
        (is_inside != 0).then_some(Member { id, parent, command_line, handle })
    }

    fn set_limits(&self, flags: u32) -> io::Result<()> {
        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        limits.BasicLimitInformation.LimitFlags = flags;
        let (size, limits) = (size_of_val(&limits) as u32, (&raw const limits).cast());
        let job = self.0.as_raw_handle();
        // SAFETY: the pointer is to a value of the type and size that are named.
        succeeded(unsafe {
            SetInformationJobObject(job, JobObjectExtendedLimitInformation, limits, size)
        })
    }
}

impl Member {
    pub fn end(&self) {
        // SAFETY: the handle is open.
        unsafe { TerminateProcess(self.handle.as_raw_handle(), 1) };
    }
}

fn command_line(process: HANDLE, block: *const PEB) -> Option<String> {
    let block: PEB = copied(process, block, 1)?.pop()?;
    let parameters: RTL_USER_PROCESS_PARAMETERS =
        copied(process, block.ProcessParameters, 1)?.pop()?;
    let line = parameters.CommandLine;
    Some(String::from_utf16_lossy(&copied(process, line.Buffer, usize::from(line.Length) / 2)?))
}

/// Values from another process's memory. Only for types that any bytes are a value of.
fn copied<Plain: Copy>(process: HANDLE, from: *const Plain, count: usize) -> Option<Vec<Plain>> {
    let mut values = vec![MaybeUninit::<Plain>::uninit(); count];
    let (size, to) = (size_of_val(&values[..]), values.as_mut_ptr().cast());
    // SAFETY: `to` has room for `size` bytes, and the call succeeds only if it has filled them all.
    unsafe {
        succeeded(ReadProcessMemory(process, from.cast(), to, size, null_mut())).ok()?;
        Some(values.into_iter().map(|value| value.assume_init()).collect())
    }
}

fn owned(handle: HANDLE) -> io::Result<OwnedHandle> {
    succeeded((!handle.is_null()).into())?;
    // SAFETY: the handle was just opened, and nothing else has it.
    Ok(unsafe { OwnedHandle::from_raw_handle(handle) })
}

fn succeeded(result: i32) -> io::Result<()> {
    if result == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}
