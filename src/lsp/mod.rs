//! `claimc lsp`: the Language Server Protocol, on standard input and output.

mod answers;
mod diagnostics;
mod positions;
mod workspace;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use common::diagnostic::{Diagnostic, sentence};
use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use lsp_types::notification::{
    DidChangeTextDocument, DidCloseTextDocument, DidOpenTextDocument, Notification as _,
    PublishDiagnostics,
};
use lsp_types::request::{
    CodeActionRequest, Completion, DocumentSymbolRequest, Formatting, GotoDefinition, HoverRequest,
    Request as _,
};
use lsp_types::{
    DidChangeTextDocumentParams, DidCloseTextDocumentParams, DidOpenTextDocumentParams,
    PublishDiagnosticsParams,
};
use serde_json::{Value, from_value, json};
use workspace::Workspace;

/// Edits that follow each other as closely as this are checked as one.
const PAUSE: Duration = Duration::from_millis(1);

type Failure = Box<dyn std::error::Error>;

pub(crate) fn serve() -> Result<(), Diagnostic> {
    let (connection, threads) = Connection::stdio();
    converse(connection).and_then(|()| Ok(threads.join()?)).map_err(|cause| {
        Diagnostic::error("no-editor", "the connection to the editor has failed")
            .note(sentence(cause))
            .help("an editor starts `claimc lsp`; in a terminal, use `claimc check`")
    })
}

fn converse(connection: Connection) -> Result<(), Failure> {
    connection.initialize(json!({
        "textDocumentSync": { "openClose": true, "change": 1, "save": true },
        "hoverProvider": true,
        "completionProvider": { "triggerCharacters": ["[", "("] },
        "definitionProvider": true,
        "documentSymbolProvider": true,
        "documentFormattingProvider": true,
        "codeActionProvider": { "codeActionKinds": ["quickfix"] },
    }))?;
    let (mut workspace, mut is_stale) = (Workspace::default(), false);
    let publish = |params: PublishDiagnosticsParams| {
        let news = Notification::new(PublishDiagnostics::METHOD.into(), params);
        connection.sender.send(news.into()).map_err(Failure::from)
    };
    loop {
        let next = connection.receiver.recv_timeout(if is_stale { PAUSE } else { Duration::MAX });
        match next {
            Ok(Message::Request(request)) if connection.handle_shutdown(&request)? => return Ok(()),
            Ok(Message::Request(request)) => {
                connection.sender.send(respond(&workspace, request).into())?
            }
            Ok(Message::Notification(news)) => {
                is_stale = true;
                take_note(&mut workspace, news).ok().flatten().map(publish).transpose()?;
            }
            Ok(Message::Response(_)) => {}
            Err(silence) if silence.is_timeout() => {
                is_stale = false;
                let all = catch_unwind(AssertUnwindSafe(|| diagnostics::of_open_files(&workspace)));
                all.into_iter().flatten().try_for_each(publish)?;
            }
            Err(_) => return Ok(()),
        }
    }
}

/// A file that is closed has its diagnostics cleared.
fn take_note(
    workspace: &mut Workspace,
    Notification { method, params }: Notification,
) -> Result<Option<PublishDiagnosticsParams>, Failure> {
    match &*method {
        DidOpenTextDocument::METHOD => {
            let file = from_value::<DidOpenTextDocumentParams>(params)?.text_document;
            workspace.open(&file.uri, &file.text, file.version);
        }
        DidChangeTextDocument::METHOD => {
            let DidChangeTextDocumentParams { text_document: file, content_changes } =
                from_value(params)?;
            content_changes.last().inspect(|it| workspace.open(&file.uri, &it.text, file.version));
        }
        DidCloseTextDocument::METHOD => {
            let uri = from_value::<DidCloseTextDocumentParams>(params)?.text_document.uri;
            workspace.close(&uri);
            return Ok(Some(PublishDiagnosticsParams::new(uri, vec![], None)));
        }
        _ => {}
    }
    Ok(None)
}

/// A fault of ours fails one request, and the editor keeps its server.
fn respond(workspace: &Workspace, Request { id, method, params }: Request) -> Response {
    let answer = || -> serde_json::Result<Option<Value>> {
        Ok(Some(match &*method {
            HoverRequest::METHOD => json!(answers::hover(workspace, from_value(params)?)),
            Completion::METHOD => json!(answers::completions(workspace, from_value(params)?)),
            GotoDefinition::METHOD => json!(answers::definitions(workspace, from_value(params)?)),
            DocumentSymbolRequest::METHOD => {
                json!(answers::outline(workspace, from_value(params)?))
            }
            Formatting::METHOD => json!(answers::format(workspace, from_value(params)?)),
            CodeActionRequest::METHOD => json!(diagnostics::fixes(workspace, from_value(params)?)),
            _ => return Ok(None),
        }))
    };
    let (code, message) = match catch_unwind(AssertUnwindSafe(answer)) {
        Ok(Ok(Some(result))) => return Response::new_ok(id, result),
        Ok(Ok(None)) => (ErrorCode::MethodNotFound, format!("claimc does not answer {method}")),
        Ok(Err(cause)) => (ErrorCode::InvalidParams, cause.to_string()),
        Err(_) => (ErrorCode::InternalError, format!("claimc has failed at {method}")),
    };
    Response::new_err(id, code as i32, message)
}
