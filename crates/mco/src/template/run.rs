//! Runs templates through the interpreter, within the limits on time, loops and output.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, OnceLock, mpsc};
use std::time::Duration;

use gotmpl::{MissingKey, Template, TemplateError, Value as Go};

use super::data;
use super::failure::Failure;
use super::files::Templates;
use super::functions::{Budget, FUNCTIONS, unknown_function, wrong_arguments};
use common::limits::TEMPLATE_LOOPS;

/// The interpreter recurses for each nested action, to a depth that it limits itself.
const STACK_BYTES: usize = 32 << 20;

pub struct Interpreter {
    /// It has the functions, and no text.
    blank: Template,
    root: Go,
    budget: Arc<Budget>,
    /// The library's errors are only text, so a function leaves its failure here.
    failure: Arc<OnceLock<Failure>>,
}

impl Interpreter {
    /// `of_root` are the functions whose only argument is `root`, with their results.
    pub fn new(
        root: Go,
        of_root: Vec<(&'static str, Result<Go, Failure>)>,
        budget: Arc<Budget>,
    ) -> Self {
        let failure = Arc::new(OnceLock::new());
        let mut blank = Template::new("")
            .missing_key(MissingKey::Error)
            .max_range_iters(TEMPLATE_LOOPS);
        let stop = |slot: &OnceLock<Failure>, failure| {
            slot.get_or_init(|| failure);
            TemplateError::Write
        };
        for (name, function) in FUNCTIONS {
            let (budget, slot) = (budget.clone(), failure.clone());
            blank = blank.func(name, move |arguments| {
                function(name, arguments, &budget).map_err(|failure| stop(&slot, failure))
            });
        }
        for (name, result) in of_root {
            let slot = failure.clone();
            blank = blank.func(name, move |arguments| {
                let result = match arguments {
                    [root] if root.field(data::CONSTANTS).is_some() => result.clone(),
                    _ => Err(wrong_arguments(name)),
                };
                result.map_err(|failure| stop(&slot, failure))
            });
        }
        Self {
            blank,
            root,
            budget,
            failure,
        }
    }

    /// What each of the templates at `paths` prints.
    ///
    /// The library cannot be interrupted, so they run on a thread that is left behind after `limit`.
    pub fn run_all(
        self,
        templates: &Templates,
        paths: Vec<String>,
        limit: Duration,
    ) -> Result<BTreeMap<String, String>, Failure> {
        let (templates, budget) = (templates.clone(), self.budget.clone());
        let (sender, receiver) = mpsc::channel();
        let work = move || {
            let output = |path: String| match self.run(templates.file(&path)) {
                Ok(text) => Ok((path, text)),
                Err(failure) => Err(failure.in_template(&path)),
            };
            // After the limit nobody waits for it.
            let _ = sender.send(paths.into_iter().map(output).collect());
        };
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
        thread
            .spawn(work)
            .map_err(|error| Failure::Unknown(format!("the templates could not run: {error}")))?;
        receiver.recv_timeout(limit).unwrap_or_else(|_| {
            budget.close();
            Err(Failure::Unknown(format!(
                "the templates did not finish within the limit of {} seconds",
                limit.as_secs()
            )))
        })
    }

    fn run(&self, source: &[u8]) -> Result<String, Failure> {
        let source =
            std::str::from_utf8(source).map_err(|_| Failure::Unknown("is not UTF-8".into()))?;
        let mut output = Output {
            text: String::new(),
            interpreter: self,
        };
        let template = self.blank.clone().parse(source);
        match template.and_then(|template| template.execute_fmt(&mut output, &self.root)) {
            Ok(()) => Ok(output.text),
            Err(error) => Err(self.failure.get().cloned().unwrap_or_else(|| why(error))),
        }
    }
}

/// An error of the library does not prove that Go's interpreter fails too.
fn why(error: TemplateError) -> Failure {
    Failure::Unknown(match error {
        TemplateError::UndefinedFunction(name) => return unknown_function(&name),
        TemplateError::MissingKey { key } => data::why_missing(&key),
        TemplateError::RangeIterLimit => {
            format!("loops more than the limit of {TEMPLATE_LOOPS} times")
        }
        TemplateError::RecursionLimit => "is nested too deeply".into(),
        other => format!("cannot be run: {other}"),
    })
}

struct Output<'a> {
    text: String,
    interpreter: &'a Interpreter,
}

impl fmt::Write for Output<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if let Err(failure) = self.interpreter.budget.spend(text.len()) {
            self.interpreter.failure.get_or_init(|| failure);
            return Err(fmt::Error);
        }
        self.text.push_str(text);
        Ok(())
    }
}
