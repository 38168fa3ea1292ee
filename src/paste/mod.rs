//! Text that people paste: tables, descriptions and logs. No I/O.
