@import stackprint.internal.model.Finding
@import stackprint.internal.model.Json
@import stackprint.internal.web.Frame
@import stackprint.internal.web.Show
@param Frame frame
@param Finding finding
<article class="finding ${Json.word(finding.severity())}">
  <span class="badge ${Json.word(finding.severity())}">${Show.sentence(finding.severity().name())}</span>
  <div>
    !{var message = Show.text(finding.message()); var lead = Show.lead(message);}
    <p class="message"><b>${lead}</b>${message.substring(lead.length())}</p>
    @if(finding.detail() != null)<p class="muted">${Show.text(finding.detail())}</p>@endif
    <p><b>Fix:</b> ${Show.text(finding.fix())}</p>
  </div>
  <a class="rule" href="${frame.rule(finding.rule())}">${finding.rule()}</a>
</article>
