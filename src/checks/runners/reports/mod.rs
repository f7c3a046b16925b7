//! The reports that runners write by themselves: JUnit XML, and CTest's log.

pub mod ctest_log;
mod fresh;
mod junit;
pub mod report;

pub use fresh::FreshReports;
