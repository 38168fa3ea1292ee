mod inputs;
mod many;
mod recorded;
mod sources;
mod world;
