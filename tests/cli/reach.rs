//! Which fields and pools a change reaches, and the comment for a pull request.
