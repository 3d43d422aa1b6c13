//! `falsum mcp`: commands as the tools of a Model Context Protocol server, on standard input and output.
//!
//! `tools` offers commands through [`call`](crate::call), and `verdicts` the project's claims. Where files
//! may be opened is enforced by [`falsum_data::root`].

mod prompts;
mod resources;
mod schema;
mod tools;
mod verdicts;

use std::path::Path;
use std::time::Duration;

use falsum_evidence::wording::{did_you_mean, quoted};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, GetPromptRequestParams,
    GetPromptResponse, Implementation, JsonObject, ListPromptsResult, ListResourceTemplatesResult,
    ListResourcesResult, ListToolsResult, PaginatedRequestParams, ReadResourceRequestParams,
    ReadResourceResponse, ReadResourceResult, ResourceContents, ServerCapabilities, ServerConfig,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};

use crate::call::Interrupt;
use crate::{Error, ErrorKind, Result};
use tools::Tool;

const INSTRUCTIONS: &str = "\
Falsum tells whether a retrieval or critic figure holds up. Paths start at the server's root, and nothing \
outside it is read or written. Small inputs can be given as JSON in place of a path. A FAIL is a result, not \
an error: read `verdict`, `exit_code` and `findings`. Where a finding names a flag such as --pool-size, the \
argument is pool_size. The server runs no command, so a claim is run and judged with `falsum claim`.";

/// How long work may take to stop once the client has gone.
const GRACE: Duration = Duration::from_secs(2);

/// Serves until the client closes standard input. `defaults` are arguments for any call that lacks them.
pub fn serve(root: &Path, defaults: JsonObject) -> Result<()> {
    falsum_data::root::confine(root)?;
    let server = Server { tools: Tool::all()?, defaults };
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(Error::unexpected)?;
    let served = runtime.block_on(async {
        match server.serve(rmcp::transport::stdio()).await {
            Ok(session) => session.waiting().await.map(drop).map_err(Error::unexpected),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(Error::usage(error.to_string(), "Start `falsum mcp` from an MCP client.")),
        }
    });
    runtime.shutdown_timeout(GRACE);
    served
}

struct Server {
    tools: Vec<Tool>,
    defaults: JsonObject,
}

type Request = RequestContext<RoleServer>;
type Page = Option<PaginatedRequestParams>;

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(
            ServerCapabilities::builder().enable_prompts().enable_tools().enable_resources().build(),
        )
        .with_server_info(Implementation::new("falsum", env!("CARGO_PKG_VERSION")))
        .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(&self, _: Page, _: Request) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(
            self.tools.iter().map(|tool| tool.listed(&self.defaults)).collect(),
        ))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        request: Request,
    ) -> Result<CallToolResponse, ErrorData> {
        let Some(tool) = self.tools.iter().find(|tool| tool.name() == call.name).cloned() else {
            let remedy = did_you_mean(&call.name, self.tools.iter().map(Tool::name));
            return Err(ErrorData::invalid_params(
                format!("There is no tool {}. {remedy}", quoted(&call.name)),
                None,
            ));
        };
        let (arguments, defaults) = (call.arguments.unwrap_or_default(), self.defaults.clone());
        let result = match aside(&request, move |interrupt| tool.run(arguments, defaults, interrupt)).await {
            Ok(report) => CallToolResult::structured(report),
            Err(error) => {
                let label = if error.kind() == ErrorKind::Blocked { "BLOCKED" } else { "error" };
                CallToolResult::error(vec![ContentBlock::text(format!("{label}: {error}"))])
            }
        };
        Ok(result.into())
    }

    async fn list_prompts(&self, _: Page, _: Request) -> Result<ListPromptsResult, ErrorData> {
        Ok(ListPromptsResult::with_all_items(prompts::all()))
    }

    async fn get_prompt(
        &self,
        asked: GetPromptRequestParams,
        _: Request,
    ) -> Result<GetPromptResponse, ErrorData> {
        let prompt = prompts::get(&asked.name, &asked.arguments.unwrap_or_default());
        prompt.map(Into::into).map_err(|error| ErrorData::invalid_params(error.to_string(), None))
    }

    async fn list_resources(&self, _: Page, request: Request) -> Result<ListResourcesResult, ErrorData> {
        aside(&request, |_| Ok(resources::all()))
            .await
            .map(ListResourcesResult::with_all_items)
            .map_err(unreadable)
    }

    async fn list_resource_templates(
        &self,
        _: Page,
        _: Request,
    ) -> Result<ListResourceTemplatesResult, ErrorData> {
        Ok(ListResourceTemplatesResult::with_all_items(vec![resources::template()]))
    }

    async fn read_resource(
        &self,
        read: ReadResourceRequestParams,
        request: Request,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let uri = read.uri.clone();
        let report = aside(&request, move |_| resources::read(&uri)).await.map_err(unreadable)?;
        let contents = ResourceContents::text(report.to_string(), read.uri).with_mime_type(resources::JSON);
        Ok(ReadResourceResult::new(vec![contents]).into())
    }
}

/// Works on another thread, so that pings and other requests are still answered.
async fn aside<T: Send + 'static>(
    request: &Request,
    work: impl FnOnce(Interrupt) -> Result<T> + Send + 'static,
) -> Result<T> {
    /// Stops the work when nothing waits for it any more.
    struct Waiting(Interrupt);
    impl Drop for Waiting {
        fn drop(&mut self) {
            self.0.raise();
        }
    }

    let interrupt = Interrupt::default();
    let _waiting = Waiting(interrupt.clone());
    match request.ct.run_until_cancelled(tokio::task::spawn_blocking(move || work(interrupt))).await {
        Some(done) => done.map_err(Error::unexpected)?,
        None => Err(Error::cancelled()),
    }
}

fn unreadable(error: Error) -> ErrorData {
    match error.kind() {
        ErrorKind::Usage => ErrorData::resource_not_found(error.to_string(), None),
        _ => ErrorData::internal_error(error.to_string(), None),
    }
}
