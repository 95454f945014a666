//! The ABI's operations, from bytes to bytes.

use std::{cell::RefCell, mem, rc::Rc};

use prost::Message;

use crate::abi::{Manifest, Op, Reply, Request, Status};
use crate::model::Exchange;
use crate::policy::Unsupported;
use crate::{Call, Model, Policy, Result, Setting, abi};

/// One hook of a policy. Each hook's module has a `hook` function that makes one, which is how
/// [`export!`](crate::export) finds it.
pub struct Hook<P> {
    op: Op,
    answer: Box<Answer<P>>,
}

type Answer<P> = dyn FnMut(&mut P, Call, Request) -> Result<Reply>;

impl<P> Hook<P> {
    pub(crate) fn new(
        op: Op,
        answer: impl FnMut(&mut P, Call, Request) -> Result<Reply> + 'static,
    ) -> Self {
        Self { op, answer: Box::new(answer) }
    }

    fn decide(&mut self, policy: &mut P, mut request: Request) -> Result<Reply> {
        let exchange = Rc::new(RefCell::new(Exchange::new(mem::take(&mut request.predictions))));
        let reply = (self.answer)(policy, Call::decode(&request, Rc::clone(&exchange)), request);
        exchange.take().finish(reply)
    }
}

impl Op {
    /// The name in manifests and notes, such as "place".
    pub(crate) fn name(self) -> String {
        self.as_str_name().trim_start_matches("OP_").to_ascii_lowercase()
    }
}

/// An instance of a policy.
pub(crate) struct Guest<P> {
    policy: P,
    hooks: Vec<Hook<P>>,
}

impl<P: Policy> Guest<P> {
    pub fn new(hooks: Vec<Hook<P>>) -> Self {
        Self { policy: P::default(), hooks }
    }

    pub fn call(&mut self, op: i32, request: &[u8]) -> Vec<u8> {
        let reply = self.answer(op, request).unwrap_or_else(|error| {
            let status =
                if error.is::<Unsupported>() { Status::Unsupported } else { Status::Failed };
            Reply { status: status.into(), error: error.to_string(), ..Reply::default() }
        });
        reply.encode_to_vec()
    }

    fn answer(&mut self, op: i32, request: &[u8]) -> Result<Reply> {
        let op = Op::try_from(op).map_err(|_| Unsupported)?;
        let request = Request::decode(request)?;
        let mut reply = Reply::default();
        match op {
            Op::Describe => reply.manifest = Some(self.manifest()),
            Op::Configure => self.configure(request.settings)?,
            Op::Save => reply.state = self.policy.save()?,
            Op::Load => self.policy.load(&request.state)?,
            _ => {
                let hook = self.hooks.iter_mut().find(|hook| hook.op == op).ok_or(Unsupported)?;
                reply = hook.decide(&mut self.policy, request)?;
            }
        }
        Ok(reply)
    }

    fn manifest(&self) -> Manifest {
        Manifest {
            name: P::NAME.into(),
            version: P::VERSION.into(),
            summary: P::SUMMARY.into(),
            hooks: self.hooks.iter().map(|hook| hook.op.name()).collect(),
            settings: P::default().settings().iter().map(Setting::declaration).collect(),
            models: P::MODELS.iter().map(Model::declaration).collect(),
        }
    }

    fn configure(&mut self, given: Vec<abi::Setting>) -> Result<()> {
        let mut settings = self.policy.settings();
        for abi::Setting { name, value, .. } in given {
            let setting = settings.iter_mut().find(|setting| setting.name == name);
            let setting = setting.ok_or_else(|| format!("no setting is named {name}"))?;
            setting.assign(value.ok_or_else(|| format!("{name} has no value"))?)?;
        }
        self.policy.init()
    }
}

#[cfg(test)]
mod tests;
