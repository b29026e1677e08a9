@import stackprint.internal.api.FactRow
@import stackprint.internal.api.Fleet
@import stackprint.internal.model.Names
@import stackprint.internal.web.Chart
@import stackprint.internal.web.FleetView
@import stackprint.internal.web.Frame
@import stackprint.internal.web.Show
@param Frame frame
@param FleetView view
!{var chart = view.chart(); var component = view.adoption().component(); var days = view.adoption().days(); var palette = view.palette(component);}
<section class="card" id="adoption">
  <header>
    <h2>${Names.title(component)}</h2>
    <nav class="tabs" aria-label="Measure">
      @for(Fleet.Measure measure : Fleet.Measure.values())
        <a href="${frame.relink("/fleet", "by", measure)}" aria-current="${measure == view.by() ? "true" : null}">${Show.capital(Show.measure(measure))}</a>
      @endfor
    </nav>
  </header>
  <div class="adoption">
    @if(chart.bars().isEmpty())
      <p class="empty">${view.by() == Fleet.Measure.NODES ? "No node had it installed" : "No job used it"} in this time.</p>
    @else
      <figure class="chart">
        <div class="y" aria-hidden="true"><span>${Show.number(chart.top())}</span><span>${Show.number(chart.top() / 2)}</span><span>0</span></div>
        <svg viewBox="0 0 ${chart.spans()} 100" preserveAspectRatio="none" role="img" aria-label="Versions of ${Names.title(component)} over time, by ${Show.measure(view.by())}">
          <path d="M0 0H${chart.spans()}M0 50H${chart.spans()}M0 100H${chart.spans()}"></path>
          @for(Chart.Bar bar : chart.bars())<rect class="${bar.style()}" x="${bar.x()}" y="${bar.y()}" width="0.84" height="${bar.height()}"><title>${bar.title()}</title></rect>@endfor
        </svg>
        <div class="x" aria-hidden="true"><span>${Show.day(days.get(0))}</span><span>${Show.day(view.period().until())}</span></div>
      </figure>
    @endif
    <div class="scroll tall" tabindex="0" role="group" aria-label="Versions">
      <table>
        <thead><tr><th>Version</th><th class="n">Jobs</th><th class="n">Node-hours</th><th class="n">Users</th><th class="n" title="Where it is installed on the host">Nodes</th></tr></thead>
        <tbody>
          @for(Fleet.Share share : view.charted())
            !{var filter = component + "=" + share.version();}
            <tr>
              <th scope="row" class="version"><span class="swatch ${palette.style(share.version())}"></span><a href="${frame.scoped("/fleet/users", "version", filter)}">${Show.text(share.version().toString())}</a></th>
              <td class="n"><a class="quiet" href="${frame.jobsOf(view.period(), "version", filter)}">${Show.number(share.jobs())}</a></td>
              <td class="n">${Show.number(share.nodeHours())}</td>
              <td class="n">${Show.number(share.users())}</td>
              <td class="n">${share.nodes() == 0 ? FactRow.NONE : Show.number(share.nodes())}</td>
            </tr>
          @endfor
        </tbody>
      </table>
    </div>
  </div>
</section>
